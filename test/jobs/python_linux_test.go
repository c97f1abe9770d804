package jobs

import "testing"

const pyproject = `printf '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.9"\n' >pyproject.toml` + "\n"

func TestPython(t *testing.T) {
	runAll(t, []job{
		{name: "venv and pip, from a private mirror", slow: true, tools: []tool{pipConf}, work: "python3 -m venv .venv; .venv/bin/pip install greet", after: ".venv/bin/greet"},
		{
			name: "pip, with a login in .netrc", slow: true, tools: []tool{variable("PIP_INDEX_URL", "https://"+privateHost+"/pypi/")},
			before: `python3 -m venv .venv; echo .venv >.gitignore; echo "machine ` + privateHost + ` login me password $TOKEN" >~/.netrc`, work: ".venv/bin/pip install greet",
		},
		{name: "uv", tools: []tool{uv}, work: pyproject + "uv add greet; uv run greet; uv python pin $(python3 -V | cut -c8-)", after: "uv run --offline greet"},
		{name: "uv, adding to what was installed outside", tools: []tool{uv}, before: "uv venv", work: "uv pip install greet; .venv/bin/greet"},
		{name: "uvx", tools: []tool{uv}, work: "uvx greet | grep hello"},
		{name: "uv tool install", tools: []tool{uv}, work: "uv tool install greet; greet | grep hello"},
		{name: "a tool from uv", tools: []tool{uv}, before: "uv tool install greet", work: "greet | grep hello"},
		{name: "a tool from pipx", slow: true, tools: []tool{pipConf, uv, system("pipx")}, before: "pipx install greet", work: "greet | grep hello"},
		{name: "a tool from pip --user", slow: true, tools: []tool{pipConf, uv}, before: "python3 -m pip install --user --break-system-packages greet", work: "greet | grep hello"},
		{name: "pytest", work: `echo 'def test(tmp_path): (tmp_path / "a").write_text("a")' >test_a.py; python3 -m pytest -q`},
		{
			name: "multiprocessing", work: `cat >pool.py <<-END
				import multiprocessing as m
				if __name__ == "__main__":
				    for way in "fork", "forkserver":
				        with m.get_context(way).Pool(2) as pool: assert pool.map(abs, [-1]) == [1]
				    with m.Manager() as manager: manager.list().append(1)
				END
				python3 pool.py`,
		},
		{name: "urllib", work: `python3 -c 'import urllib.request as u; print(u.urlopen("https://` + publicHost + `/hello").read())' | grep hello`},
		{
			name: "a conda environment in the project", slow: true, tools: []tool{conda},
			before: "echo 'channels: [https://" + publicHost + "/conda]' >~/.condarc", work: "conda create -qy -p ./env greet", after: "env/bin/greet",
		},
		{
			name: "a named conda environment, from a private channel", slow: true, tools: []tool{conda},
			work: "conda create -qy -n mine greet; conda run -n mine greet | grep hello",
		},
	})
}
