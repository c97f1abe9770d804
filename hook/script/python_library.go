package script

import (
	"slices"
	"strings"
	"sync"
)

var pythonLibrary = sync.OnceValue(func() library {
	return library{
		calls: table(pythonNetwork(), pythonFiles(), pythonRuntime()),
		fields: table([]row{
			{"os", "environ environb", environment("os.environ")},
			{"sys", "argv", commandLine(1)},
			{"sys", "executable", constant("python3")},
			{"<path>", "parent", handle("<path>", parentOf(self))},
			{"<path>", "parents", ancestors},
			{"<server>", "server_address", func(*call) *value { return list(text("localhost"), unknown) }},
			{"<repo>", "remotes", func(*call) *value { return &value{symbol: "<remotes>", items: []*value{symbol("<remote>")}} }},
			{"<temp>", "name", handle("", self)},
		}),
		aliases: map[string]string{
			"urllib2": "urllib.request", "httplib": "http.client", "posixpath": "os.path", "curl_cffi.requests": "requests",
			"__builtins__": "builtins", "websockets.sync.client": "websockets", "websockets.asyncio.client": "websockets",
		},
	}
})

func pythonNetwork() []row {
	const clients = "requests requests.api httpx <client>"
	host := hostAndPort(arg(0, "host", "hostname"), arg(1, "port"))
	return []row{
		{clients, "get head options post put patch delete", pythonRequest(func(c *call) *value { return text(lastPart(c.symbol)) }, 0)},
		{clients + " urllib3 aiohttp", "request stream urlopen", pythonRequest(arg(0, "method"), 1)},
		{"requests httpx <client>", "Request build_request", func(c *call) *value {
			return unsent(c.against(c.base(), c.arg(1, "url")), c.arg(0, "method"), c.body())
		}},
		{"<request>", "prepare", self},
		{"<client>", "prepare_request", arg(0)},
		{"<client>", "send", urlopen(-1)},
		{"requests requests.sessions", "Session session", client("<client>", arg(-1))},
		{"httpx", "Client AsyncClient", httpxClient},
		{"httpx", "ASGITransport WSGITransport MockTransport", client("<in-process>", arg(-1))},
		{"aiohttp", "ClientSession", client("<client>", arg(0, "base_url"))},
		{"urllib3", "PoolManager", client("<client>", arg(-1))},
		{"urllib3", "HTTPConnectionPool HTTPSConnectionPool", client("<client>", host)},
		{"http.client", "HTTPConnection HTTPSConnection", connects("<http>", host)},
		{"<http>", "request putrequest", httpConnectionRequest},
		{"urllib.request", "Request", func(c *call) *value {
			return unsent(c.arg(0, "url"), c.arg(5, "method"), c.arg(1, "data"))
		}},
		{"urllib.request", "build_opener", client("<opener>", arg(-1))},
		{"urllib.request urllib", "urlopen", urlopen(1)},
		{"<opener>", "open", urlopen(1)},
		{"urllib.request", "urlretrieve", urlopen(3)},
		{"urllib.parse", "urljoin", func(c *call) *value { return c.against(c.arg(0).as(""), c.arg(1)) }},
		{"urllib.parse", "quote quote_plus urlencode", reshapes},

		{"socket", "socket", client("<socket>", arg(-1))},
		{"socket", "create_connection", connects("<socket>", socketAddress(0))},
		{"<socket>", "connect connect_ex", reconnects(socketAddress(0))},
		{"websocket", "WebSocket", client("<socket>", arg(-1))},
		{"<socket>", "bind", both(serves, func(c *call) *value { c.remember(text("localhost")); return unknown })},
		{"<socket> <http>", "send sendall sendfile sendmsg write", contacts(Send, self)},
		{"<socket>", "makefile", self},
		{"<socket>", "sendto", sendsDatagram},
		{"<socket> <http>", "recv recvfrom getresponse", decodes},
		{"ssl", "create_default_context SSLContext", client("<tls>", arg(-1))},
		{"ssl <tls>", "wrap_socket", arg(0, "sock")},
		{"asyncio", "open_connection", func(c *call) *value { return list(decodes(c), connects("<socket>", host)(c)) }},
		{"socket", "gethostbyname getaddrinfo", contacts(Network, arg(0))},
		{"websockets", "connect", connects("<socket>", arg(0, "uri"))},
		{"websocket", "create_connection", connects("<socket>", arg(0, "url"))},
		{"telnetlib", "Telnet", connects("<socket>", host)},
		{"http.server socketserver asyncio", "HTTPServer ThreadingHTTPServer TCPServer UDPServer start_server", serves},

		{"smtplib", "SMTP SMTP_SSL", connects("<session>", host)},
		{"ftplib", "FTP FTP_TLS", connects("<session>", host)},
		{"paramiko", "SSHClient", client("<session>", arg(-1))},
		{"<session>", "connect", reconnects(host)},
		{"<session>", "open_sftp", self},
		{"<session>", "sendmail send_message storbinary storlines put putfo exec_command", contacts(Send, self)},
		{"boto3", "client resource", client("<bucket>", func(c *call) *value { return c.arg(-1, "endpoint_url").or("s3.amazonaws.com") })},
		{"<bucket>", "Bucket Object", self},
		{"pycurl", "Curl", func(*call) *value { return &value{symbol: "<curl>", fields: names{}} }},
		{"<curl>", "setopt", func(c *call) *value {
			if option := c.arg(0).symbol; c.self().fields != nil {
				c.set(c.receiver.fields, lastPart(option), c.arg(1))
			}
			return unknown
		}},
		{"<curl>", "perform", func(c *call) *value {
			v := c.self()
			return c.request(request{none, v.option("URL"), v.option("CUSTOMREQUEST"), v.option("POSTFIELDS", "HTTPPOST", "READDATA"), none})
		}},
		{"<bucket>", "upload_file upload_fileobj put_object", contacts(Send, self)},
	}
}

func pythonFiles() []row {
	asPath := func(of operand) action { return handle("<path>", of) }
	below := func(part operand) operand { return func(c *call) *value { return c.joinPaths(c.self(), part(c)) } }
	from, to := arg(0, "src"), arg(1, "dst")
	return []row{
		{". builtins io codecs gzip aiofiles", "open", opens(arg(0, "file"), arg(1, "mode"))},
		{"os", "remove unlink rmdir removedirs", deletes(arg(0, "path"))},
		{"os", "truncate", writes(arg(0, "path"))},
		{"shutil", "rmtree", deletesTree(arg(0, "path"))},
		{"shutil", "copy copy2 copyfile copytree", copies(from, to)},
		{"shutil os", "move rename replace", moves(from, to)},
		{"os", "chdir", changesDirectory},
		{"os", "getcwd", workingDirectory},
		{"os", "fspath", stringOf},
		{"os.path", "join", joins},
		{"os.path", "abspath realpath normpath", resolved(arg(0))},
		{"os.path", "dirname", parentOf(arg(0))},
		{"os.path", "expanduser", expandsHome(arg(0))},
		{"os.path", "expandvars", expandsVariables},
		{"glob", "glob iglob", matches(arg(0, "pathname"), "")},
		{"os", "walk", func(c *call) *value { return list(list(c.arg(0, "top"), unknown, unknown)) }},
		{"tempfile", "gettempdir", tempDirectory},
		{"tempfile", "mkdtemp mktemp", newTempPath},
		{"tempfile", "mkstemp", func(c *call) *value { return list(unknown, newTempPath(c)) }},
		{"tempfile", "TemporaryDirectory NamedTemporaryFile", handle("<temp>", newTempPath)},

		{"pathlib", "Path PurePath PosixPath", asPath(func(c *call) *value { return joins(c).edit(tidy) })},
		{"pathlib.Path <path>", "home", asPath(home)},
		{"pathlib.Path <path>", "cwd", asPath(workingDirectory)},
		{"<path>", "expanduser", asPath(expandsHome(self))},
		{"<path>", "resolve absolute", asPath(resolved(self))},
		{"<path>", "joinpath", asPath(below(joins))},
		{"<path>", "with_name with_suffix", asPath(func(c *call) *value { return c.joinPaths(parentOf(self)(c), unknown) })},
		{"<path>", "glob", matches(below(arg(0)), "<path>")},
		{"<path>", "rglob iterdir", matches(below(constant("*")), "<path>")},
		{"<path>", "unlink rmdir", deletes(self)},
		{"<path>", "write_text write_bytes", writes(self)},
		{"<path>", "read_text read_bytes", reads(self)},
		{"<path>", "open", opens(self, arg(0, "mode"))},
		{"<path>", "rename replace", moves(self, arg(0))},
	}
}

func pythonRuntime() []row {
	importModule := func(c *call) *value {
		name, _ := c.arg(0, "name").only()
		if c.method == "__import__" && c.arg(3, "fromlist").unset {
			name, _, _ = strings.Cut(name, ".")
		}
		return c.pythonModule(c.file, name)
	}
	return []row{
		{"subprocess", "run call check_call check_output Popen", subprocess},
		{"subprocess", "getoutput getstatusoutput", system},
		{"os", "system popen", system},
		{"os", "execl execlp", execArguments(1)},
		{"os", "spawnl spawnlp", execArguments(2)},
		{"pty", "spawn", subprocess},
		{"pexpect", "run spawn", system},
		{"os", "execv execvp execve execvpe", func(c *call) *value { return c.exec(c.arg(1), none, none) }},
		{"asyncio", "create_subprocess_shell", system},
		{"asyncio", "create_subprocess_exec", execArguments(0)},
		{"git pygit2", "Repo Repository", client("<repo>", arg(-1))},
		{"git.Repo", "init clone_from", client("<repo>", arg(-1))},
		{"<repo>", "remote create_remote", client("<remote>", arg(-1))},
		{"<remote> <repo>.git dulwich.porcelain", "push", gitCommand},
		{"shlex", "split", handle("<split>", arg(0))},
		{"shlex", "quote", func(c *call) *value { return c.shellWord(c.arg(0)) }},

		{". sys os", "exit quit _exit", exits},
		{". builtins", "exec eval", runs},
		{". builtins", "compile", arg(0)},
		{". builtins", "list tuple sorted set", func(c *call) *value {
			if v := c.arg(0); isEnvironment(v) || v.symbol == "<mapping>" {
				return list(v.element(), unknown)
			}
			return c.arg(0)
		}},
		{"os.environ", "keys", func(*call) *value { return list(symbol("<variable name>"), unknown) }},
		{"os.environ", "copy", self},
		{"json yaml tomllib", "load loads safe_load", handle("<mapping>", reshapes)},
		{"dotenv", "dotenv_values", handle("<mapping>", reads(func(c *call) *value { return c.arg(0, "dotenv_path").or(".env") }))},
		{". builtins", "str repr", stringOf},
		{". builtins", "dict", dict},
		{". builtins", "print", prints},
		{". builtins", "__import__", importModule},
		{"importlib", "import_module", importModule},
		{". builtins", "getattr", func(c *call) *value {
			if name, ok := c.arg(1).only(); ok {
				return c.member(c.arg(0), name)
			}
			return unknown
		}},
		{"pprint rich", "pprint pp print", prints},
		{"logging", "warning error critical", prints},
		{"sys.stdout sys.stderr", "write", prints},
		{"json yaml pprint", "dumps safe_dump pformat", reshapes},
		{"json", "dump", func(c *call) *value {
			if c.arg(1).symbol == "sys.stdout" {
				prints(c)
			}
			return unknown
		}},
		{"base64", "b64encode urlsafe_b64encode", reshapes},
		{"base64", "b64decode urlsafe_b64decode standard_b64decode b32decode b16decode b85decode a85decode decodebytes", decodes},
		{"binascii bytes codecs zlib gzip", "unhexlify a2b_base64 fromhex decode decompress", decodes},
		{"os os.environ", "getenv get pop setdefault", getenv},
		{"functools", "partial", partial},
		{".", "<partial>", callsPartial},
		{". builtins", "map", appliesToEach},
		{"asyncio", "to_thread", calls(0)},
		{"threading multiprocessing", "Thread Process", func(c *call) *value {
			c.invoke(c.arg(-1, "target"), c.arg(-1, "args").items...)
			c.named = nil // followed, so no longer a callback
			return unknown
		}},
		{"argparse", "ArgumentParser", func(*call) *value { return &value{symbol: "<options>", fields: names{}} }},
		{"<options>", "add_argument", addsOption},
		{"<options>", "parse_args", self},
	}
}

func lastPart(symbol string) string { return symbol[strings.LastIndexByte(symbol, '.')+1:] }

func (c *call) body() *value { return c.arg(-1, "data", "json", "files", "content", "body") }

func pythonRequest(method operand, urlAt int) action {
	return func(c *call) *value {
		return c.request(request{
			base: c.base(), url: c.arg(urlAt, "url"), method: method(c),
			body: c.body(), query: c.arg(-1, "params"),
		})
	}
}

func httpConnectionRequest(c *call) *value {
	return c.request(request{base: c.base(), url: c.arg(1, "url"), method: c.arg(0, "method"), body: c.arg(2, "body"), query: none})
}

// httpxClient leaves out a client that calls an application in the same process, as tests do.
func httpxClient(c *call) *value {
	if transport := c.arg(-1, "transport"); !c.arg(-1, "app").unset || transport.symbol == "<in-process>" {
		return unknown
	}
	return client("<client>", arg(-1, "base_url"))(c)
}

// unsent returns a request that is only built.
func unsent(url, method, body *value) *value {
	v := url.as("<request>")
	v.fields = names{"data": {body}, "method": {method}}
	return v
}

func urlopen(dataAt int) action {
	return func(c *call) *value {
		target := c.arg(0, "url", "fullurl")
		return c.request(request{
			base: none, url: target, method: target.option("method"),
			body: either(c.arg(dataAt, "data"), target.option("data")), query: none,
		})
	}
}

// socketAddress reads a (host, port) pair, a WebSocket's URL or the path of a unix socket.
func socketAddress(i int) operand {
	return func(c *call) *value {
		to := c.arg(i, "address")
		if isURL(to.choices()[0]) {
			return to
		} else if to.items == nil && to.texts != nil {
			return c.concat(text("./"), to)
		}
		return c.address(to.item(0), to.item(1))
	}
}

// sendsDatagram takes a bound socket that sends to an address it was told for a server that answers.
func sendsDatagram(c *call) *value {
	if last := len(c.args) - 1; c.arg(last).items != nil || c.self().texts == nil {
		c.contact(Send, socketAddress(last)(c))
	}
	return unknown
}

func partial(c *call) *value {
	v := &value{symbol: "<partial>", items: c.args, parent: c.named}
	c.args = nil // the function is followed when the result is called
	return v
}

func callsPartial(c *call) *value {
	given := c.self()
	c.args = slices.Concat(given.items[min(1, len(given.items)):], c.args)
	if given.parent != nil {
		c.spread(c.keywords(), given.parent)
	}
	return c.forward(given.item(0))
}

func ancestors(c *call) *value {
	all := list()
	for dir := c.self(); len(all.items) < 6; all.add(dir) {
		dir = parentOf(func(*call) *value { return dir })(c).as("<path>")
	}
	return all
}

func dict(c *call) *value {
	v := &value{symbol: "<mapping>", fields: names{}}
	c.spread(v, c.arg(0))
	c.spread(v, c.keywords())
	return v
}

// addsOption gives an argparse option the value on the command line, or else its default.
func addsOption(c *call) *value {
	options, v, name := c.self(), c.arg(-1, "default"), ""
	for _, a := range c.args {
		flag, _ := a.only()
		if name == "" || strings.HasPrefix(flag, "--") {
			name = strings.ReplaceAll(strings.TrimLeft(flag, "-"), "-", "_")
		}
		c.spend(len(c.Args))
		for i, given := range c.Args {
			switch after, joined := strings.CutPrefix(string(given), flag+"="); {
			case !strings.HasPrefix(flag, "-"): // a positional argument may be any of them
				v = unknown
				if len(c.Args) == 1 && given != "" && given[0] != '-' {
					v = text(string(given))
				}
			case joined:
				v = text(after)
			case string(given) == flag:
				if v = unknown; i+1 < len(c.Args) && c.arg(-1, "action").unset {
					v = text(string(c.Args[i+1]))
				}
			}
		}
	}
	if dest, ok := c.arg(-1, "dest").only(); ok {
		name = dest
	}
	if c.arg(-1, "type").symbol == "pathlib.Path" {
		v = v.as("<path>")
	}
	if options.fields != nil {
		options.put(name, v)
	}
	return unknown
}
