package remote

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"guard/internal/wire"
	"guard/launcher/standin/githelper"
)

// uploadPack speaks version 2 of git's protocol to the sandbox. It lists the remote's refs itself, and
// leaves each fetch to `git upload-pack` in the mirror. So the remote is never sent a byte of the
// sandbox's: at most it is asked for a ref that it has listed.
func (s *server) uploadPack(ctx context.Context, url string, conn *wire.Conn, send func(wire.Empty) error) error {
	c, err := s.find(ctx, url, forFetch)
	if err != nil {
		return err
	}
	listing, err := c.list(ctx)
	if err != nil {
		return err
	}
	if err := send(wire.Empty{}); err != nil {
		return err
	}
	session := fetchSession{connection: c, listing: listing, out: conn}
	if err := session.serve(ctx, conn); err != nil {
		message := "ERR guard: " + err.Error()
		return session.reply(message[:min(len(message), 4000)])
	}
	return nil
}

type fetchSession struct {
	connection
	listing wire.Listing
	out     io.Writer
	// updated is the mirror, once it holds what this session wants.
	updated *mirror
}

func (f *fetchSession) format() string { return cmp.Or(f.listing.Format, "sha1") }

func (f *fetchSession) serve(ctx context.Context, in io.Reader) error {
	err := f.reply("version 2", "ls-refs", "fetch=shallow filter", "object-format="+f.format())
	for err == nil {
		var r request
		switch r, err = readRequest(in); {
		case errors.Is(err, io.EOF) || err == nil && len(r.lines) == 0:
			return nil
		case err != nil:
		case slices.Contains(r.lines, "command=ls-refs"):
			err = f.listRefs(r)
		case slices.Contains(r.lines, "command=fetch"):
			err = f.fetch(ctx, r)
		default:
			err = errors.New("this connection only fetches")
		}
	}
	return err
}

func (f *fetchSession) listRefs(r request) error {
	prefixes, symrefs, peel := r.values("ref-prefix"), slices.Contains(r.lines, "symrefs"), slices.Contains(r.lines, "peel")
	var lines []string
	for _, ref := range f.listing.Refs {
		// The client filters too, so a long list of prefixes need not be heeded.
		if n := len(prefixes); n > 0 && n < 100 && !slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(ref.Name, p) }) {
			continue
		}
		line := ref.ID + " " + ref.Name
		if symrefs && ref.Target != "" {
			line += " symref-target:" + ref.Target
		}
		if peel && ref.Peeled != "" {
			line += " peeled:" + ref.Peeled
		}
		lines = append(lines, line)
	}
	return f.reply(lines...)
}

func (f *fetchSession) fetch(ctx context.Context, r request) error {
	if f.updated == nil {
		m, err := f.mirror(ctx, f.format())
		if err != nil {
			return err
		}
		if err := m.update(ctx, f.holders(r.values("want"))...); err != nil {
			return err
		}
		m.git = m.with("GIT_PROTOCOL", "version=2")
		githelper.AddConfig(m.env, "uploadpack.allowFilter", "true")
		f.updated = &m
	}
	_, err := f.updated.run(ctx, bytes.NewReader(r.raw), f.out, "upload-pack", "--stateless-rpc", f.updated.dir)
	return err
}

// holders names the refs that point at the wanted objects.
func (f *fetchSession) holders(wants []string) []string {
	slices.Sort(wants)
	var names []string
	for _, ref := range f.listing.Refs {
		if _, wanted := slices.BinarySearch(wants, ref.ID); wanted && ref.Target == "" {
			names = append(names, ref.Name)
		}
	}
	return names
}

// reply sends lines as packets, and the flush that ends them.
func (f *fetchSession) reply(lines ...string) error {
	var packets []byte
	for _, line := range lines {
		packets = fmt.Appendf(packets, "%04x%s\n", len(line)+5, line)
	}
	_, err := f.out.Write(append(packets, "0000"...))
	return err
}

// request is one command of the protocol: its packets up to a flush.
type request struct {
	raw   []byte
	lines []string
}

func (r request) values(name string) []string {
	var values []string
	for _, line := range r.lines {
		if value, ok := strings.CutPrefix(line, name+" "); ok {
			values = append(values, value)
		}
	}
	return values
}

func readRequest(in io.Reader) (request, error) {
	const maxRequest = 16 << 20
	var r request
	for len(r.raw) < maxRequest {
		var head [4]byte
		if _, err := io.ReadFull(in, head[:]); err != nil {
			return r, err
		}
		size, err := strconv.ParseUint(string(head[:]), 16, 16)
		if err != nil {
			return r, fmt.Errorf("%q does not begin a packet of git's protocol", head)
		}
		if r.raw = append(r.raw, head[:]...); size == 0 {
			return r, nil
		} else if size <= 4 { // a delimiter
			continue
		}
		body := make([]byte, size-4)
		if _, err := io.ReadFull(in, body); err != nil {
			return r, err
		}
		r.raw, r.lines = append(r.raw, body...), append(r.lines, strings.TrimSuffix(string(body), "\n"))
	}
	return r, fmt.Errorf("the request is longer than %d bytes", maxRequest)
}
