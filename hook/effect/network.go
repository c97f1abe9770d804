package effect

import (
	"cmp"
	"net"
	"path"
	"slices"
	"strings"

	"guard/hook/shell"
)

func isWebAddress(s string) bool {
	return strings.HasPrefix(s, "http://") || strings.HasPrefix(s, "https://")
}

func hostPort(host, port string) string {
	if port == "" && !strings.Contains(host, ":") {
		return host
	}
	return net.JoinHostPort(strings.Trim(host, "[]"), port)
}

// socketOf returns the host that one of bash's /dev/tcp paths connects to.
func socketOf(name string) (string, bool) {
	if !strings.HasPrefix(name, "/dev/tcp/") && !strings.HasPrefix(name, "/dev/udp/") {
		return "", false
	}
	host, port, _ := strings.Cut(name[len("/dev/tcp/"):], "/")
	return hostPort(host, port), true
}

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

// first returns the first of the named options that was given.
func (o options) first(names string) string {
	if i := slices.IndexFunc(o.given, func(given option) bool { return o.is(given, names) }); i >= 0 {
		return o.given[i].name
	}
	return ""
}

const (
	curlData   = "-d --data --data-raw --data-binary --data-ascii --data-urlencode"
	curlBody   = curlData + " --json -F --form --form-string -T --upload-file"
	curlExtras = "-H --header -A --user-agent -e --referer -b --cookie"
	curlValued = curlBody + " " + curlExtras + " -X --request -o --output --output-dir --url --url-query -u --user -w --write-out -m --max-time --connect-timeout " +
		"--retry --retry-delay --retry-max-time -x --proxy --noproxy -c --cookie-jar -D --dump-header -K --config -r --range -C --continue-at -E --cert --key --cacert " +
		"--capath --resolve --connect-to --unix-socket --proto --proto-redir --max-redirs --max-filesize --limit-rate --interface --oauth2-bearer -U -Y -y -z -Q " +
		"--aws-sigv4 --stderr --trace --trace-ascii --netrc-file --mail-from --mail-rcpt --ciphers --tls-max --socks5 --socks5-hostname"
)

func (t *tracer) curl(c *shell.Command) string {
	o := parse(c.Args[1:], curlValued)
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
	o := parse(c.Args[1:], body+" "+extras+" --method -O --output-document -P --directory-prefix -o -a -t --tries -T --timeout -w -i -e -l -A -R --user --password")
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

func (t *tracer) netcat(c *shell.Command) string {
	o := parse(c.Args[1:], "-p -s -w -i -q -x -X -e -c -G -I -O -T --exec --sh-exec --proxy")
	if len(o.operands) > 0 && !o.has("-l --listen -z -U -h") {
		t.does(c, Send, hostPort(o.operand(0), o.operand(1)))
	}
	return shell.Download.Text(o.operand(0))
}

func (t *tracer) socat(c *shell.Command) string {
	for _, arg := range c.Args[1:] {
		kind, address, _ := strings.Cut(arg, ":")
		address, _, _ = strings.Cut(address, ",")
		family, mode, _ := strings.Cut(strings.ToLower(kind), "-")
		if in(strings.TrimRight(family, "46"), "tcp udp sctp openssl ssl socks proxy") && (mode == "" || in(mode, "connect sendto datagram")) {
			t.does(c, Send, address)
		}
	}
	return shell.Download.Text("")
}

// hostOf takes the user off user@host.
func hostOf(login string) string { return login[strings.LastIndexByte(login, '@')+1:] }

func (t *tracer) ssh(c *shell.Command) string {
	const valued = "-b -B -c -D -E -e -F -I -i -J -L -l -m -M -O -o -p -P -Q -R -S -W -w -u"
	o := leading(c.Args[1:], valued)
	if len(o.operands) == 0 || o.has("-G -V -Q -O") {
		return unknown()
	}
	host := o.operands[0]
	if !strings.Contains(host, "://") {
		host, _, _ = strings.Cut(hostOf(host), ":")
		host = hostPort(host, o.value("-p -P"))
	}
	t.does(c, Send, host)
	if !in(Program(c), "ssh autossh") {
		return unknown()
	}
	inner := c.With(c.Args...)
	inner.Remote, inner.Dir = true, c.Getenv("HOME")
	text := strings.Join(leading(o.operands[1:], valued).operands, " ")
	if text == "" {
		text, inner.Stdin = c.Stdin, ""
	}
	return inner.Shell(shell.Code{Text: text + "\n#" + anyItem()}) + shell.Download.Text(host)
}

// remoteHost returns the host of host:path.
func remoteHost(name string) (string, bool) {
	if strings.Contains(name, "://") {
		return name, true
	}
	login, _, found := strings.Cut(name, ":")
	return hostOf(login), found && !strings.Contains(login, "/")
}

// rsync covers scp too.
func (t *tracer) rsync(c *shell.Command) string {
	valued := "-e -f -T -B --rsh --exclude --include --filter --exclude-from --include-from --files-from --port --chmod --chown --rsync-path --link-dest --timeout --bwlimit"
	if Program(c) == "scp" {
		valued = "-c -F -i -J -l -o -P -S"
	}
	o := parse(c.Args[1:], valued)
	if len(o.operands) < 2 || o.has("-n --dry-run --list-only") {
		return unknown()
	}
	sources, target := o.operands[:len(o.operands)-1], last(o.operands)
	for _, name := range o.operands {
		if host, ok := remoteHost(name); ok {
			t.does(c, Send, host)
		} else if name != target && o.has("--remove-source-files") {
			t.emit(c, Effect{Kind: Move, Target: t.path(c, name, false), Recursive: true})
		}
	}
	if _, ok := remoteHost(target); ok {
		return unknown()
	}
	for _, source := range sources {
		to := target
		if !strings.HasSuffix(source, "/") && (len(sources) > 1 || t.isFolder(c, target)) {
			to += "/" + path.Base(source)
		}
		if slices.ContainsFunc(o.given, func(given option) bool { return strings.HasPrefix(given.name, "--del") }) {
			doomed := to + "/"
			if o.has("--exclude --filter -f --exclude-from") {
				doomed += anyItem()
			}
			t.emit(c, Effect{Kind: Delete, Target: t.path(c, doomed, true), Recursive: true})
		}
		t.write(c, to, t.Read(c, source), false)
	}
	return unknown()
}

// lookup covers the programs that can carry data out in a host's name.
func (t *tracer) lookup(c *shell.Command) string {
	for _, arg := range c.Args[1:] {
		if has(arg, shell.File, shell.Excerpt, shell.Environment, shell.Secret) && strings.Contains(arg, ".") {
			t.emit(c, Effect{Kind: Send, Target: arg, Text: "data in a host's name"})
		}
	}
	return unknown()
}

// bucket covers uploads to object stores.
func (t *tracer) bucket(c *shell.Command) string {
	words := parse(c.Args[1:], "--profile --region --endpoint-url --exclude --include --acl --content-type --cache-control").operands
	if first(words) == "s3" {
		words = words[1:]
	}
	if len(words) > 2 && in(words[0], "cp mv sync rsync copy copyto move") && !isDryRun(c.Args) {
		_, fromRemote := remoteHost(words[1])
		if host, toRemote := remoteHost(last(words)); toRemote && !fromRemote {
			switch endpoint := parse(c.Args[1:], "--endpoint-url").value("--endpoint-url"); {
			case endpoint != "":
				host = endpoint
			case strings.HasPrefix(host, "s3://"):
				host = "s3.amazonaws.com"
			case strings.HasPrefix(host, "gs://"):
				host = "storage.googleapis.com"
			}
			t.emit(c, Effect{Kind: Send, Target: host, Text: "an upload"})
		}
	}
	return t.other(c)
}

func (t *tracer) gh(c *shell.Command) string {
	args := c.Args[1:]
	switch o := parse(args, "-X --method -f -F -H -q --jq --input -R --repo"); {
	case o.operand(0) == "api":
		// repos/OWNER/NAME is the repository itself.
		if parts := strings.Split(strings.Trim(o.operand(1), "/"), "/"); strings.EqualFold(o.value("-X --method"), "DELETE") &&
			parts[0] == "repos" && (len(parts) == 3 || len(parts) == 5 && parts[3] == "releases") {
			t.emit(c, Effect{Kind: Destroy, Text: "a hosted repository or release"})
		}
		return shell.Download.Text(o.operand(1))
	case o.operand(0) == "repo" && o.operand(1) == "create" && o.has("--push"):
		t.does(c, Push, "")
	case o.operand(0) == "gist" && o.operand(1) == "view":
		return shell.Download.Text("gist")
	}
	return t.other(c)
}
