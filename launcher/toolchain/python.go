package toolchain

func (s *setup) setUpPython() {
	delete(s.Env, "CONDA_ENVS_PATH") // conda refuses it beside the preset's CONDA_ENVS_DIRS
	if s.Box.Host().PrivateTemp { // the cache is another mount, and uv would warn that it cannot link from it
		s.setDefault("UV_LINK_MODE", "copy")
	}
	// uv has one folder of Pythons. Where the user has none, it may download its own.
	if !s.believes(s.dir("XDG_DATA_HOME", ".local/share") + "/uv/python") {
		s.setDefault("UV_PYTHON_INSTALL_DIR", s.inCache("uv-python"))
	}
}
