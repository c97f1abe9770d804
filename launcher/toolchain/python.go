package toolchain

import (
	"errors"
	"fmt"
	"os"

	"guard/internal/hint"
	"guard/presets"
)

func (s *setup) setUpPython() {
	delete(s.Env, "CONDA_ENVS_PATH") // conda refuses it beside the preset's CONDA_ENVS_DIRS
	// uv has one folder of Pythons. Where the user has none, it may download its own.
	if !s.believes(s.dir("XDG_DATA_HOME", ".local/share") + "/uv/python") {
		s.setDefault("UV_PYTHON_INSTALL_DIR", s.inCache("uv-python"))
	}
	if !s.privateRoot {
		return
	}
	// The cache is another mount, and uv would warn that it cannot link from it.
	s.setDefault("UV_LINK_MODE", "copy")
	// conda writes to ~/.conda before it reads its settings.
	if s.find("conda") != "" {
		s.copies["conda/envs/.conda_envs_dir_test"] = content{}
		s.Policy.Links = append(s.Policy.Links, presets.Link{Path: s.expandHome("~/.conda"), Target: s.inCache("conda")})
	}
}

// wrapConda gives conda a home in the cache, where the real one cannot be hidden. It stops if it may not read ~/.condarc or write ~/.conda.
func (s *setup) wrapConda() {
	if s.privateRoot {
		return
	}
	program, dir := s.find("conda"), s.Dir+"/conda"
	if program == "" || s.Env["PATH"] == "" {
		return
	}
	s.copies["conda/.conda/environments.txt"] = content{}
	s.Env["PATH"] = dir + ":" + s.Env["PATH"]
	script := fmt.Sprintf("#!/bin/sh\nHOME=%s exec %s \"$@\"\n", hint.Word(s.inCache("conda")), hint.Word(program))
	s.Go(func() error {
		return errors.Join(os.Mkdir(dir, 0o700), os.WriteFile(dir+"/conda", []byte(script), 0o700))
	})
}
