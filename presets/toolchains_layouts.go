package presets

// store is a folder of installed tools that PATH does not lead to. It is read if it exists.
type store struct {
	variable string // names the folder, if set
	fallback string // is the folder otherwise, from home
	below    string // is the part of it that is opened
}

var stores = [...]store{
	{"RUSTUP_HOME", ".rustup", ""},
	{"PYENV_ROOT", ".pyenv", ""}, // a virtual environment may lead here when PATH does not
	{"XDG_DATA_HOME", ".local/share", "uv/python"},
	{"UV_PYTHON_INSTALL_DIR", ".local/share/uv/python", ""},
	{"XDG_DATA_HOME", ".local/share", "mise/installs"},
	{"XDG_DATA_HOME", ".local/share", "gem/ruby"}, // beside a file of credentials
	{"XDG_DATA_HOME", ".local/share", "fonts"},
	{"", ".gem", "ruby"}, // likewise
	{"", ".tool-versions", ""},
	{"", ".python-version", ""},
}

// installVariables name installations that need not be on PATH.
var installVariables = [...]string{"JAVA_HOME", "GOROOT", "MAVEN_HOME", "M2_HOME", "GRADLE_HOME", "VIRTUAL_ENV", "CONDA_PREFIX", "GEM_HOME"}

// layout is a kind of installation that is opened as a whole.
type layout struct {
	name  string   // how the folder's path ends, if that tells
	marks []string // what it must hold
	// cloned is set where the installation is a git clone, and yet no project.
	cloned   bool
	hide     []string // patterns for credentials, and for the user's own data
	settings []string // hidden only if they may hold a login
	needs    []string // from the folder, or from home
	// interpreter is a link to a program of another installation.
	interpreter string
}

var layouts = [...]layout{
	// Version managers.
	{marks: []string{"versions", "shims"}, cloned: true}, // pyenv, rbenv and their kin
	{name: "/.tfenv", cloned: true},
	{name: "/.rvm", hide: []string{"user"}},
	{name: "asdf", marks: []string{"shims", "installs"}, cloned: true},
	{name: "/mise", marks: []string{"shims", "installs"}},
	{name: "/.sdkman/candidates"},
	{name: "/.volta", hide: []string{"log"}},
	{name: "/.rustup"},
	{name: "/.ghcup"},
	{name: "/.elan"},
	{name: "/.opam"},
	{name: "/.juliaup", needs: []string{"~/.julia/juliaup"}},

	// Tools that a package manager has installed.
	{name: "/pnpm", marks: []string{"global"}, hide: []string{"store"}},
	{name: "/.cargo/bin"},
	{name: "/.bun/install/global"},
	{name: "/yarn/global"},
	{name: "/lib/node_modules"},
	{marks: []string{"pyvenv.cfg", "pipx_metadata.json"}, hide: []string{"pipx_metadata.json"}, needs: []string{"../../shared"}, interpreter: "bin/python"},
	{marks: []string{"pyvenv.cfg"}, settings: []string{"pip.conf"}, interpreter: "bin/python"},

	// Languages, wherever they were unpacked.
	{
		marks: []string{"conda-meta"}, settings: []string{".condarc", "condarc", ".mambarc", "etc/npmrc", "pip.conf"},
		hide: []string{"pkgs", "conda-bld", "condarc.d", "conda-meta/state", "envs/*/conda-meta/state", "envs/*/.condarc",
			"etc/conda/activate.d/env_vars.sh", "envs/*/etc/conda/activate.d/env_vars.sh"},
	},
	{marks: []string{"include/node"}, settings: []string{"etc/npmrc"}},
	{marks: []string{"VERSION", "pkg/tool"}},                                   // Go
	{marks: []string{"release", "lib/modules"}},                                // Java
	{marks: []string{"bin/m2.conf"}},                                           // Maven
	{marks: []string{"specifications", "gems"}, hide: []string{"credentials"}}, // a home of gems
	{name: "/.dotnet", hide: []string{"corefx"}},
}

// supportFolders hold what the programs of a folder, or of the bin beside them, need.
var supportFolders = [...]string{"lib", "lib64", "libexec", "include", "share"}

// projectMarks are what a project's folder holds.
var projectMarks = [...]string{".git", ".hg", ".jj", "package.json", "pyproject.toml", "requirements.txt", "Cargo.toml", "go.mod", "Gemfile"}
