package toolchain

import "guard/presets"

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
