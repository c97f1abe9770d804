package scrub

import (
	"encoding/xml"
	"io"
	"slices"
	"strings"
)

type element struct {
	XMLName  xml.Name
	Text     string     `xml:",chardata"`
	Children []*element `xml:",any"`
}

// Maven is settings.xml, where a server's credentials are for the mirror or repository with its id.
func Maven(s *Scrubber, text string) (string, error) {
	decoder := xml.NewDecoder(strings.NewReader(text))
	// The declaration often names another encoding, for a text that is all ASCII.
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	var root element
	if err := decoder.Decode(&root); err != nil {
		return "", err
	}
	isServers := func(e *element) int {
		if e.XMLName.Local == "servers" {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(root.Children, func(a, b *element) int { return isServers(a) - isServers(b) })
	s.element(&root, nil)
	data, err := xml.MarshalIndent(&root, "", "  ")
	return string(data) + "\n", err
}

func (e *element) child(name string) string {
	for _, child := range e.Children {
		if child.XMLName.Local == name {
			return strings.TrimSpace(child.Text)
		}
	}
	return ""
}

// element rewrites in place, and reports whether e is kept.
func (s *Scrubber) element(e *element, server []Mirror) (keep bool) {
	e.XMLName.Space = ""
	name, id, before := e.XMLName.Local, e.child("id"), len(s.Mirrors)
	switch {
	case name == "proxies" || name == "privateKey" || name == "passphrase":
		return false
	case name == "server":
		// Its name may be half of a token, so a server that is no mirror is left out whole.
		if server = s.named[VariableName(id)]; server == nil {
			return false
		}
	case name == "value" && server != nil: // of an HTTP header
		name = "token"
	}
	if len(e.Children) == 0 {
		e.Text, keep = s.setting(name, strings.TrimSpace(e.Text), server)
		return keep
	}
	e.Text = ""
	defer s.amongFreeForm(name == "properties")()
	e.Children = slices.DeleteFunc(e.Children, func(child *element) bool { return !s.element(child, server) })
	if e.child("url") != "" {
		s.name(id, s.Mirrors[before:])
	}
	return true
}
