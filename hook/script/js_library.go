package script

import (
	"path"
	"strings"
	"sync"
)

var jsLibrary = sync.OnceValue(func() library {
	return library{
		calls: table(jsNetwork(), jsFiles(), jsRuntime()),
		fields: table([]row{
			{"process Bun Deno import.meta", "env", environment("process.env")},
			{"process Bun", "argv", commandLine(2)},
			{"process", "execPath", constant("node")},
			{"<url>", "href origin", handle("", self)},
			{"<url>", "pathname", filePath(self)},
			{"<url>", "hostname host", hostOf},
			{"<server>", "url", handle("<url>", constant("http://localhost:"+Unknown+"/"))},
			{"<server>", "hostname", constant("localhost")},
		}),
		aliases: map[string]string{
			"https": "http", "tls": "net", "fs/promises": "fs", "fs.promises": "fs", "fs-extra": "fs", "graceful-fs": "fs",
			"path.posix": "path", "path/posix": "path", "bun": "Bun", "window": "globalThis", "global": "globalThis", "self": "globalThis",
			"globalThis.process": "process", "globalThis.navigator": "navigator", "globalThis.require": "require",
			"node-fetch": "fetch", "cross-fetch": "fetch", "isomorphic-fetch": "fetch", "undici.fetch": "fetch", "globalThis.fetch": "fetch",
			"ws": "WebSocket", "WebSocket.WebSocket": "WebSocket", "got.got": "got", "rimraf.rimraf": "rimraf",
		},
	}
})

func jsNetwork() []row {
	const clients = "axios got ky superagent needle request <client>"
	option := func(names ...string) operand { return func(c *call) *value { return c.arg(0).option(names...) } }
	return []row{
		{".", "fetch", fetch},
		{".", "axios got ky request <client>", jsRequest},
		{"undici ofetch axios <client>", "request ofetch $fetch", jsRequest},
		{clients, "get head options", jsRequest},
		{clients, "post put patch delete del postForm", func(c *call) *value {
			return c.request(request{c.clientBase(c.arg(2)), c.urlOf(c.arg(0)), text("POST"), none, none})
		}},
		{"axios got ky", "create extend", client("<client>", option("baseURL", "prefixUrl"))},
		{".", "Request", func(c *call) *value {
			v := c.arg(0).as("<request>")
			v.parent = c.arg(1)
			return v
		}},
		{". url", "URL", newURL},
		{".", "URLSearchParams encodeURIComponent encodeURI btoa", reshapes},
		{"http", "request get", nodeRequest},
		{"<outgoing> <socket>", "write send", contacts(Send, self)},
		{"<outgoing> <socket>", "end", func(c *call) *value {
			if body := c.arg(0); !body.unset && body.fn == nil {
				c.contact(Send, c.self())
			}
			return unknown
		}},
		{"<outgoing> <socket>", "on once setTimeout", self},
		{"http2", "connect", connects("<http2>", arg(0))},
		{"<http2>", "request", func(c *call) *value {
			c.request(request{none, c.self(), c.arg(0).option(":method"), none, none})
			return c.self().as("<outgoing>")
		}},
		{"net", "connect createConnection", connects("<socket>", netAddress)},
		{"net", "Socket", client("<socket>", arg(-1))},
		{"<socket>", "connect", reconnects(netAddress)},
		{"dgram", "createSocket", client("<datagram>", arg(-1))},
		{"<datagram>", "send", contacts(Send, datagramAddress)},
		{".", "WebSocket", connects("<socket>", arg(0))},
		{".", "EventSource", contacts(Network, arg(0))},
		{"dns dns.promises", "lookup resolve resolve4 resolveTxt", contacts(Network, arg(0))},
		{".", "XMLHttpRequest", client("<xhr>", arg(-1))},
		{"<xhr>", "open", func(c *call) *value { return c.request(request{none, c.arg(1), c.arg(0), none, none}) }},
		{"navigator", "sendBeacon", contacts(Send, arg(0))},
		{"nodemailer", "createTransport", client("<mail>", option("host"))},
		{"<mail>", "sendMail", contacts(Send, self)},
		{"http net Bun Deno", "createServer serve", serves},
	}
}

func jsFiles() []row {
	first, second := filePath(arg(0)), filePath(arg(1))
	return []row{
		{"fs", "rm rmSync rmdir rmdirSync", removes},
		{"fs", "unlink unlinkSync", deletes(first)},
		{"fs", "remove removeSync emptyDir emptyDirSync", deletesTree(first)},
		{"Deno", "remove removeSync", removes},
		{".", "rimraf", deletesTree(first)},
		{"rimraf", "sync rimrafSync", deletesTree(first)},
		{"fs", "writeFile writeFileSync appendFile appendFileSync createWriteStream truncate truncateSync outputFile outputFileSync", writes(first)},
		{"Bun Deno", "write writeTextFile writeTextFileSync writeFile writeFileSync", writes(first)},
		{"fs", "readFile readFileSync createReadStream", reads(first)},
		{"Bun Deno", "file readTextFile readTextFileSync readFile readFileSync", reads(first)},
		{"fs", "open openSync", opens(first, arg(1))},
		{"fs", "copyFile copyFileSync cp cpSync copy copySync", copies(first, second)},
		{"fs", "rename renameSync move moveSync", moves(first, second)},
		{"fs", "mkdtemp mkdtempSync", func(c *call) *value { return c.concat(c.arg(0), unknown) }},
		{"Deno", "makeTempDir makeTempDirSync", newTempPath},
		{"path", "join", appends},
		{"path", "resolve", resolved(joins)},
		{"path", "dirname", parentOf(arg(0))},
		{"url", "fileURLToPath", first},
		{"os", "homedir", home},
		{"os", "tmpdir", tempDirectory},
		{"process Deno", "cwd", workingDirectory},
		{"process Deno", "chdir", changesDirectory},
	}
}

func jsRuntime() []row {
	return []row{
		{".", "require import", func(c *call) *value {
			if c.arg(0).fetched && strings.HasPrefix(c.arg(0).choices()[0], "data:") {
				c.report(Finding{Kind: RunFetched}, text(""))
			}
			return c.jsModule(c.file, c.arg(0))
		}},
		{"module", "createRequire", func(*call) *value { return symbol("require") }},
		// Compilers and bundlers wrap what require returns in these.
		{". tslib", "__importDefault __importStar __toESM _interopRequireDefault", arg(0)},
		{".", "Promise", newPromise},
		{".", "<resolve>", func(c *call) *value {
			c.self().add(c.arg(0))
			return unknown
		}},
		{"util", "promisify", arg(0)},
		{"Object Promise", "freeze resolve", arg(0)},
		{"child_process shelljs execa", "exec execSync execaCommand execaCommandSync", system},
		{". Bun zx execa", "$", func(c *call) *value {
			if !c.tagged { // jQuery
				return unknown
			}
			return system(c)
		}},
		{"child_process Bun execa", "spawn spawnSync execFile execFileSync execa execaSync", spawn},
		{". simple-git", "simple-git simpleGit", client("<repo>", arg(-1))},
		{"<repo>", "add commit addRemote addTag checkout", self},
		{"<repo> isomorphic-git", "push", gitCommand},
		{"Deno", "Command", spawn},
		{"process Deno", "exit", exits},
		{". globalThis", "eval", runs},
		{"vm", "runInThisContext runInNewContext runInContext Script", runs},
		{".", "Function", func(c *call) *value {
			c.args = c.args[max(0, len(c.args)-1):]
			return runs(c)
		}},
		{".", "atob", decodes},
		{"zlib", "gunzipSync inflateSync", decodes},
		{"Buffer", "from", func(c *call) *value {
			if encoding, _ := c.arg(1).only(); encoding == "hex" || strings.HasPrefix(encoding, "base64") {
				return decodes(c)
			}
			return reshapes(c)
		}},
		{"console", "log info warn error debug dir table", prints},
		{"process.stdout process.stderr", "write", prints},
		{"JSON util Object", "stringify parse inspect values fromEntries", reshapes},
		{"Object", "entries", func(c *call) *value { return pairsOf(c.arg(0)) }},
		{"Object", "keys", func(c *call) *value {
			if isEnvironment(c.arg(0)) {
				return list(symbol("<variable name>"), unknown)
			}
			return unknown
		}},
		{".", "String", stringOf},
		{"process.env", "get", getenv},
	}
}

// fetch refuses a body with GET, so a helper that always passes one on still only reads.
func fetch(c *call) *value {
	options := c.arg(1)
	if options.unset {
		options = c.arg(0)
	}
	r := request{none, c.arg(0), options.option("method"), options.option("body"), none}
	if method, _ := r.method.only(); strings.EqualFold(method, "GET") {
		r.body = none
	}
	return c.request(r)
}

// jsRequest is for the clients that take (url, options) or (options).
func jsRequest(c *call) *value {
	options := c.arg(1)
	if c.arg(0).fields != nil {
		options = c.arg(0)
	}
	body := options.option("body", "data", "form", "formData")
	if json := options.option("json"); !json.isTrue() {
		body = either(body, json)
	}
	return c.request(request{c.clientBase(options), c.urlOf(c.arg(0)), options.option("method"), body, options.option("params", "searchParams")})
}

func (c *call) urlOf(v *value) *value {
	if v.fields != nil {
		return v.option("url", "uri")
	}
	return v
}

func (c *call) clientBase(options *value) *value {
	return either(either(options.option("baseURL", "prefixUrl"), c.base()), c.env.option("axios baseURL"))
}

// nodeRequest is for http.request, whose result can still be given a body.
func nodeRequest(c *call) *value {
	url, options := c.arg(0), c.arg(1)
	if url.fields != nil {
		options = url
		url = c.against(c.optionsAddress(options, "socketPath"), options.option("path").or(""))
	}
	c.request(request{none, url, options.option("method"), none, none})
	return &value{symbol: "<outgoing>", texts: url.choices(), origin: origin{fetched: true}}
}

func (c *call) optionsAddress(options *value, socketPath string) *value {
	if !options.option(socketPath).unset {
		return text("./socket")
	}
	return c.address(options.option("hostname", "host").or("localhost"), options.option("port"))
}

// netAddress reads (options), (path) or (port, host).
func netAddress(c *call) *value {
	first, host := c.arg(0), c.arg(1)
	switch {
	case first.fields != nil:
		return c.optionsAddress(first, "path")
	case host.unset || host.fn != nil || host.fields != nil:
		host = host.option("host").or("localhost")
	}
	if strings.Contains(first.choices()[0], "/") {
		return first
	}
	return c.address(host, first)
}

// datagramAddress reads the end of (message, …, port, host, callback).
func datagramAddress(c *call) *value {
	last := len(c.args) - 1
	if c.arg(last).fn != nil {
		last--
	}
	if last < 2 || c.arg(last).symbol == "<number>" {
		return text("localhost")
	}
	return c.address(c.arg(last), c.arg(last-1))
}

// newPromise returns what the promise is resolved with, as await would.
func newPromise(c *call) *value {
	resolve, waiting := symbol("<resolve>"), len(c.callbacks)
	c.invoke(c.arg(0), resolve)
	c.followCallbacks(waiting)
	c.args = nil
	return resolve.element()
}

func newURL(c *call) *value {
	base := c.arg(1)
	if t := base.choices()[0]; strings.HasPrefix(t, "file://") {
		return c.combine(base, c.arg(0), func(base, name string) string {
			return "file://" + tidy(path.Dir(strings.TrimPrefix(base, "file://"))+"/"+name)
		}).as("<url>")
	}
	return c.against(base, c.arg(0)).as("<url>")
}

func hostOf(c *call) *value {
	return c.self().edit(func(url string) string {
		if host, _, ok := (Finding{Target: Text(url)}).Host(); ok {
			return host
		}
		return Unknown
	})
}

// filePath accepts a file: URL in place of a path.
func filePath(of operand) operand {
	return func(c *call) *value {
		return of(c).edit(func(t string) string { return strings.TrimPrefix(t, "file://") })
	}
}
