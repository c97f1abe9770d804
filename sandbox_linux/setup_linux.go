package linux

import "guard/presets"

// setup is all that the stage needs to start the command.
type setup struct {
	offers
	layout
	path, dir  string
	argv, env  []string
	foreground bool
	observe    bool
	files      []int
}

// layout is the policy's paths in the form that one host enforces.
type layout struct {
	rules   []rule
	mounts  []mount // parents first
	links   []presets.Link
	folders []string // empty ones
}

// rule is an entry of Landlock's allow-list.
type rule struct {
	path   string
	rights rights
}

type rights int

const (
	mayList rights = iota
	mayRead
	mayWrite
	mayConnect
)

// mount is an entry of the sandbox's own root folder.
type mount struct {
	path   string
	source string // for the kinds that bind
	kind   mountKind
	folder bool
}

type mountKind int

const (
	bindRead mountKind = iota
	bindWrite
	hide
	newProc
	newTerminals
	newMemory
)

func number(b bool) int {
	if b {
		return 1
	}
	return 0
}

func (s *setup) message() message {
	m := newMessage(msgStart, s.landlock, number(s.namespaces), number(s.listener), number(s.takeFD), number(s.foreground), number(s.observe))
	m.fds = s.files
	m.words = append(m.words, s.path, s.dir)
	m.putList(s.argv)
	m.putList(s.env)
	m.putList(s.folders)
	m.put(len(s.rules), len(s.mounts), len(s.links))
	for _, r := range s.rules {
		m.words = append(m.words, r.path)
		m.put(int(r.rights))
	}
	for _, mount := range s.mounts {
		m.words = append(m.words, mount.path, mount.source)
		m.put(int(mount.kind), number(mount.folder))
	}
	for _, link := range s.links {
		m.words = append(m.words, link.Path, link.Target)
	}
	return m
}

func parseSetup(m message) *setup {
	flag := func() bool { return m.number() != 0 }
	m.word()
	s := &setup{offers: offers{m.number(), flag(), flag(), flag()}, foreground: flag(), observe: flag(), files: m.fds}
	s.path, s.dir, s.argv, s.env, s.folders = m.word(), m.word(), m.list(), m.list(), m.list()
	s.rules, s.mounts, s.links = make([]rule, m.number()), make([]mount, m.number()), make([]presets.Link, m.number())
	for i := range s.rules {
		s.rules[i] = rule{m.word(), rights(m.number())}
	}
	for i := range s.mounts {
		s.mounts[i] = mount{m.word(), m.word(), mountKind(m.number()), flag()}
	}
	for i := range s.links {
		s.links[i] = presets.Link{Path: m.word(), Target: m.word()}
	}
	return s
}
