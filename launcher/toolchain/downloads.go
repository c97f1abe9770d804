package toolchain

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"guard/presets"
)

// download is a folder of the user's cache with an entry for each version of a large program.
// Each gets a link in the project's cache, beside which the tool can add others.
type download struct {
	base, folder string
	entries      string // a pattern
	// mixed is set where the folder holds more, so that only the entries are opened.
	mixed bool
	// variable names the user's folder, if it is elsewhere.
	variable string
}

var downloadFolders = [...]download{
	{nativeCache, "ms-playwright", "*-[0-9][0-9][0-9][0-9]", true, "PLAYWRIGHT_BROWSERS_PATH"}, // beside browser profiles
	{"~/.cache", "puppeteer", "*/*-[0-9]*", false, "PUPPETEER_CACHE_DIR"},
	{nativeCache, "Cypress", "[0-9]*", false, "CYPRESS_CACHE_FOLDER"},
	{nativeCache, "node-gyp", "[0-9]*", false, ""},
	{"$CACHE", "node/corepack", "v1/*/[0-9]*", false, "COREPACK_HOME"},
}

func (s *setup) linkDownloads() {
	for _, d := range downloadFolders {
		for _, dir := range [...]string{s.UserEnv[d.variable], s.sourcePath(d.base + "/" + d.folder)} {
			if filepath.IsAbs(dir) && s.believes(dir) {
				s.linkDownload(d, filepath.Clean(dir))
				break
			}
		}
	}
	if s.UserEnv["PLAYWRIGHT_BROWSERS_PATH"] == "0" { // they are in node_modules
		s.Env["PLAYWRIGHT_BROWSERS_PATH"] = "0"
	}
	if gems := s.UserEnv["GEM_HOME"]; gems != "" { // an empty last entry stands for the usual folders
		s.Env["GEM_PATH"] = gems + ":" + s.Env["GEM_PATH"]
	}
	// A project that Yarn 4 installed outside loads its packages from here.
	if packages := s.expandHome("~/.yarn/berry/cache"); s.believes(packages) {
		s.Policy.Grant(packages, presets.Read, from)
	}
}

func (s *setup) linkDownload(d download, dir string) {
	entries, _ := fs.Glob(os.DirFS(dir), d.entries) // the patterns are valid
	if len(entries) > 0 && !d.mixed {
		s.Policy.Grant(dir, presets.Read, from)
	}
	for _, entry := range entries {
		if !d.mixed || !strings.HasPrefix(entry, "mcp-") && s.Policy.Grant(dir+"/"+entry, presets.Read, from) {
			s.copies[d.folder+"/"+entry] = content{link: dir + "/" + entry}
		}
	}
}
