package script

import (
	"path"
	"strings"
)

func (p *parser) importStatement() {
	onlyTypes := p.word() == "type" && p.peek().word() != "from"
	clause := p.upTo(func() bool { return p.kind() == tString || p.word() == "=" || p.word() == ";" })
	var module *value
	switch {
	case onlyTypes:
		p.next()
		return
	case p.eat("="):
		module = p.expression()
	default:
		module = p.fromClause()
	}
	for clause.more() {
		switch {
		case clause.eat(",") || clause.eat("from"):
		case clause.eat("*"):
			clause.next()
			p.declare(clause.take(), module)
		case clause.kind() == tBrace:
			clause.renames(func(name string) *value { return p.exported(module, name) })
		default:
			p.declare(clause.take(), p.exported(module, "default"))
		}
	}
}

func (p *parser) fromClause() *value {
	if p.kind() != tString {
		return unknown
	}
	return p.jsModule(p.file, p.literal())
}

func (s *scan) exported(module *value, name string) *value {
	if name == "default" && module.field(name) == nil {
		return module
	}
	return s.member(module, name)
}

// renames declares the names in {a, b as c}.
func (p *parser) renames(lookup func(string) *value) {
	for entries := p.group(); entries.more(); {
		entry, _ := entries.cut(",")
		name := entry.take()
		if name == "type" && entry.more() {
			continue
		}
		v := lookup(name)
		if entry.eat("as") {
			name = entry.take()
		}
		p.declare(name, v)
	}
}

// exportStatement follows what comes after `export`. A module's fields are all its top-level names.
func (p *parser) exportStatement() {
	switch {
	case p.eat("default"):
		declaration := *p
		declaration.eat("async")
		v := p.expression()
		if declaration.eat("class") && declaration.kind() == tName {
			p.declare(declaration.word(), v)
		}
		p.declare("default", v)
	case p.word() == "type" && p.peek().kind() == tBrace:
		p.next()
		p.next()
	case p.eat("*"):
		alias, _ := p.cut("from")
		if module := p.fromClause(); alias.eat("as") {
			p.declare(alias.take(), module)
		} else {
			p.importAll(module)
		}
	case p.kind() == tBrace:
		entries, lookup := *p, p.lookup
		if p.next(); p.eat("from") {
			module := p.fromClause()
			lookup = func(name string) *value { return p.exported(module, name) }
		}
		entries.renames(lookup)
	}
}

// jsModule returns the project's module that a relative name stands for, or else the library's.
func (s *scan) jsModule(from *file, specifier *value) *value {
	name, ok := specifier.only()
	if !ok || name == "" || len(name) > maxModuleName {
		return unknown
	}
	if name[0] != '.' && name[0] != '/' {
		name = strings.TrimPrefix(strings.TrimPrefix(name, "node:"), "npm:")
		if version := strings.LastIndexByte(name, '@'); version > 0 {
			name = name[:version]
		}
		return s.named(name)
	}
	if !path.IsAbs(name) {
		name = path.Join(path.Dir(s.pathOf(from)), name)
	}
	var paths []string
	if language, ok := LanguageOf(name); ok && language != Python {
		// TypeScript imports a file by the name that it will have once compiled.
		ext := path.Ext(name)
		stem := strings.TrimSuffix(name, ext)
		paths = []string{name, stem + strings.Replace(ext, "j", "t", 1), stem + ".tsx"}
	} else {
		for _, suffix := range [...]string{".js", ".ts", ".tsx", ".jsx", ".mjs", ".cjs", "/index.js", "/index.ts", "/index.tsx"} {
			paths = append(paths, name+suffix)
		}
	}
	if module := s.load(paths...); module != nil {
		return module
	}
	return unknown
}
