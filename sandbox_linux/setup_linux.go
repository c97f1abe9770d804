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
	m := newMessage(msgStart, s.landlock, number(s.namespaces), number(s.listener), number(s.takeFD), number(s.root), number(s.foreground), number(s.observe))
	m.fds = s.files
	m.words = append(m.words, s.path, s.dir)
	m.putList(s.argv)
	m.putList(s.env)
	m.putLayout(s.layout)
	return m
}

func (m *message) setup() *setup {
	s := &setup{offers: offers{m.number(), m.flag(), m.flag(), m.flag(), m.flag()}, foreground: m.flag(), observe: m.flag(), files: m.fds}
	s.path, s.dir, s.argv, s.env, s.layout = m.word(), m.word(), m.list(), m.list(), m.layout()
	return s
}

func (m *message) flag() bool { return m.number() != 0 }

func (m *message) putLayout(l layout) {
	m.putList(l.folders)
	m.put(len(l.rules), len(l.mounts), len(l.links))
	for _, r := range l.rules {
		m.words = append(m.words, r.path)
		m.put(int(r.rights))
	}
	for _, mount := range l.mounts {
		m.words = append(m.words, mount.path, mount.source)
		m.put(int(mount.kind), number(mount.folder))
	}
	for _, link := range l.links {
		m.words = append(m.words, link.Path, link.Target)
	}
}

func (m *message) layout() layout {
	l := layout{folders: m.list()}
	l.rules, l.mounts, l.links = make([]rule, m.number()), make([]mount, m.number()), make([]presets.Link, m.number())
	for i := range l.rules {
		l.rules[i] = rule{m.word(), rights(m.number())}
	}
	for i := range l.mounts {
		l.mounts[i] = mount{m.word(), m.word(), mountKind(m.number()), m.flag()}
	}
	for i := range l.links {
		l.links[i] = presets.Link{Path: m.word(), Target: m.word()}
	}
	return l
}
