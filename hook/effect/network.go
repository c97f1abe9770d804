package effect

import (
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

// rpc covers the clients of gRPC and WebSocket, where they are given something to send.
func (t *tracer) rpc(c *shell.Command) string {
	args := slices.DeleteFunc(slices.Clone(c.Args[1:]), func(arg string) bool { return in(arg, "-plaintext -emit-defaults") }) // not clusters of letters
	o := parse(args, "-d -H -x --execute --header -rpc-header -proto -protoset -import-path -cacert -cert -key -authority -max-time")
	if i := slices.IndexFunc(o.operands, func(arg string) bool { return strings.Contains(arg, ":") }); i >= 0 &&
		(c.Stdin != "" || o.value("-d -x --execute") != "") && !slices.Contains(c.Args, "-s") {
		t.does(c, Send, o.operands[i])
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
	return inner.Try(text) + shell.Download.Text(host)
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
		if slices.ContainsFunc(o.given, func(given option) bool { return given.name == "--del" || strings.HasPrefix(given.name, "--delete") }) {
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

func (t *tracer) mail(c *shell.Command) string {
	for _, to := range parse(c.Args[1:], "-s -a -f -r").operands {
		if strings.Contains(to, "@") {
			t.emit(c, Effect{Kind: Send, Target: hostOf(to), Text: "mail"})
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
	case o.operand(0) == "repo" && o.operand(1) == "clone":
		if i := slices.Index(args, "--"); i >= 0 { // the rest is for git
			args = args[:i]
		}
		t.clone(c, from(parse(args, "-u --upstream-remote-name").operands, 2))
	case o.operand(0) == "gist" && o.operand(1) == "view":
		return shell.Download.Text("gist")
	}
	return t.other(c)
}
