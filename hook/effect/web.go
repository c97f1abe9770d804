package effect

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"guard/hook/shell"
)

// request is what a web client is told to do.
type request struct {
	urls    []string
	method  string
	body    string   // the option that gives it a body
	extras  []string // headers and the like
	outputs []string // a file for each URL; "-" is standard output
}

// request reports a request's effects and returns what it prints.
func (t *tracer) request(c *shell.Command, r request) string {
	sends := r.body
	if method := strings.ToUpper(r.method); sends == "" && method != "" && !in(method, "GET HEAD OPTIONS") {
		sends = "the method " + method
	}
	if sends == "" && has(strings.Join(r.extras, ""), shell.File, shell.Excerpt, shell.Environment) {
		sends = "a file in a header"
	}
	var out strings.Builder
	for i, url := range r.urls {
		if !strings.Contains(url, "://") && !shell.Blind(url) {
			url = "http://" + url
		}
		text := shell.Download.Text(url)
		name, local := strings.CutPrefix(url, "file://")
		switch {
		case local:
			text = t.Read(c, name)
		case sends != "":
			t.emit(c, Effect{Kind: Send, Target: url, Text: sends})
		case has(url, shell.File, shell.Excerpt, shell.Environment) && !shell.Blind(url):
			t.emit(c, Effect{Kind: Send, Target: url, Text: "a file in the URL"})
		default:
			t.emit(c, Effect{Kind: Fetch, Target: url, Text: strings.Join(r.extras, "\n")})
		}
		if file := first(from(r.outputs, i)); file == "" || in(file, "- /dev/stdout") {
			out.WriteString(text)
		} else {
			t.write(c, file, text, false)
		}
	}
	return out.String()
}

// remoteNames are the files that URLs are saved as.
func remoteNames(dir string, urls []string) []string {
	names := make([]string, len(urls))
	for i, url := range urls {
		url, _, _ = strings.Cut(url, "?")
		names[i] = cmp.Or(dir, ".") + "/" + path.Base(url)
	}
	return names
}

const (
	curlData   = "-d --data --data-raw --data-binary --data-ascii --data-urlencode"
	curlBody   = curlData + " --json -F --form --form-string -T --upload-file"
	curlExtras = "-H --header -A --user-agent -e --referer -b --cookie"
	// An option that is missing here would have its value taken for a URL.
	curlValued = curlBody + " " + curlExtras +
		" -C -D -E -K -P -Q -U -X -Y -c -m -o -r -t -u -w -x -y -z --abstract-unix-socket --alt-svc --aws-sigv4 --cacert --capath --cert --cert-type" +
		" --ciphers --config --connect-timeout --connect-to --continue-at --cookie-jar --create-file-mode --crlfile --curves --delegation" +
		" --dns-interface --dns-ipv4-addr --dns-ipv6-addr --dns-servers --doh-url --dump-header --egd-file --engine --etag-compare --etag-save" +
		" --expect100-timeout --ftp-account --ftp-alternative-to-user --ftp-method --ftp-port --ftp-ssl-ccc-mode --happy-eyeballs-timeout-ms" +
		" --hostpubmd5 --hostpubsha256 --hsts --interface --keepalive-time --key --key-type --krb --libcurl --limit-rate --local-port --login-options" +
		" --mail-auth --mail-from --mail-rcpt --max-filesize --max-redirs --max-time --netrc-file --noproxy --oauth2-bearer --output --output-dir" +
		" --parallel-max --pass --pinnedpubkey --preproxy --proto --proto-default --proto-redir --proxy --proxy-cacert --proxy-capath --proxy-cert" +
		" --proxy-cert-type --proxy-ciphers --proxy-crlfile --proxy-header --proxy-key --proxy-key-type --proxy-pass --proxy-pinnedpubkey" +
		" --proxy-service-name --proxy-tls13-ciphers --proxy-tlsauthtype --proxy-tlspassword --proxy-tlsuser --proxy-user --proxy1.0 --pubkey --quote" +
		" --random-file --range --rate --request --request-target --resolve --retry --retry-delay --retry-max-time --sasl-authzid --service-name" +
		" --socks4 --socks4a --socks5 --socks5-gssapi-service --socks5-hostname --speed-limit --speed-time --stderr --telnet-option --tftp-blksize" +
		" --time-cond --tls-max --tls13-ciphers --tlsauthtype --tlspassword --tlsuser --trace --trace-ascii --unix-socket --url --url-query --user" +
		" --variable --write-out"
)

// curlOptions reads curl's arguments and the files of options that they name.
func (t *tracer) curlOptions(c *shell.Command) options {
	args := make([]string, len(c.Args)-1)
	for i, arg := range c.Args[1:] {
		if args[i] = arg; strings.HasPrefix(arg, "--expand-") {
			args[i] = "--" + arg[len("--expand-"):]
		}
	}
	o := parse(args, curlValued)
	for _, file := range o.values("-K --config") {
		text, _ := t.load(c, t.Read(c, file))
		for line := range strings.Lines(text) {
			line = strings.TrimSpace(line)
			end := strings.IndexAny(line+" ", " =:")
			if name := line[:end]; name != "" && name[0] != '#' {
				if name[0] != '-' {
					name = "--" + name
				}
				o.given = append(o.given, option{name, strings.Trim(line[end:], ` =:"`)})
			}
		}
	}
	return o
}

func (t *tracer) curl(c *shell.Command) string {
	o := t.curlOptions(c)
	r := request{
		urls: slices.Concat(o.operands, o.values("--url")), method: o.value("-X --request"), body: o.first(curlBody),
		extras: o.values(curlExtras), outputs: o.values("-o --output"),
	}
	query := o.values("--url-query")
	if o.has("-G --get") && in(r.body, curlData) {
		query, r.body = append(query, o.values(curlData)...), ""
	}
	for i, part := range query {
		if before, file, found := strings.Cut(part, "@"); found && !strings.Contains(before, "=") {
			query[i] = shell.Derive(t.Read(c, file)) + shell.Excerpt.Text("")
		}
	}
	for i, header := range r.extras {
		if file, ok := strings.CutPrefix(header, "@"); ok {
			r.extras[i] = t.Read(c, file)
		}
	}
	for i := range r.urls {
		if o.has("--unix-socket") {
			r.urls[i] = "http://localhost/"
		} else if len(query) > 0 {
			r.urls[i] += "?" + strings.Join(query, "&")
			c.Spend(len(r.urls[i]))
		}
	}
	if proxy := o.value("-x --proxy --socks5 --socks5-hostname"); proxy != "" && r.body != "" && !shell.Blind(proxy) {
		t.emit(c, Effect{Kind: Send, Target: proxy, Text: r.body})
	}
	for _, route := range o.values("--resolve --connect-to") { // HOST:PORT:ADDRESS, and maybe :PORT
		if parts := strings.Split(route, ":"); len(parts) > 2 && r.body != "" && !strings.Contains(route, "[") {
			t.emit(c, Effect{Kind: Send, Target: parts[2], Text: r.body})
		}
	}
	if o.has("-O --remote-name --remote-name-all") {
		r.outputs = remoteNames(o.value("--output-dir"), r.urls)
	}
	for _, file := range o.values("-c --cookie-jar -D --dump-header") {
		if file != "-" {
			t.write(c, file, unknown(), false)
		}
	}
	return t.request(c, r)
}

func (t *tracer) wget(c *shell.Command) string {
	const body, extras = "--post-data --post-file --body-data --body-file", "--header -U --user-agent --referer"
	o := parse(c.Args[1:], body+" "+extras+" --method -O --output-document -P --directory-prefix -o -a -t --tries -T --timeout -w -i -e -l -A -R -D -X -I -B -Q --user --password --output-file --wait --waitretry --level --accept --reject "+
		"--load-cookies --save-cookies --read-timeout --connect-timeout --ca-certificate --limit-rate --max-redirect --progress")
	r := request{urls: o.operands, method: o.value("--method"), body: o.first(body), extras: o.values(extras), outputs: o.values("-O --output-document")}
	if r.outputs == nil && !o.has("--spider") {
		r.outputs = remoteNames(o.value("-P --directory-prefix"), r.urls)
	}
	return t.request(c, r)
}

func (t *tracer) httpie(c *shell.Command) string {
	o := parse(c.Args[1:], "-a --auth -o --output -p --print --session --timeout --raw")
	r, items := request{body: o.first("--raw"), outputs: o.values("-o --output")}, o.operands
	if in(strings.ToUpper(first(items)), "GET HEAD OPTIONS POST PUT PATCH DELETE") {
		r.method, items = items[0], items[1:]
	}
	if len(items) == 0 {
		return unknown()
	}
	if r.urls = []string{items[0]}; strings.HasPrefix(items[0], ":") {
		r.urls[0] = "localhost" + items[0]
	}
	for _, item := range items[1:] {
		if i := strings.IndexAny(item, "=@:"); i >= 0 && !strings.HasPrefix(item[i:], "==") && (item[i] != ':' || strings.HasPrefix(item[i:], ":=")) {
			r.body = "a field"
		}
	}
	if c.Stdin != "" && !o.has("--ignore-stdin") {
		r.body = "its input"
	}
	return t.request(c, r)
}
