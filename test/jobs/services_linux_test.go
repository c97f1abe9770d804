package jobs

import "testing"

func TestServices(t *testing.T) {
	runAll(t, []job{
		{
			name: "PostgreSQL, started by the tests", slow: true, notRoot: true, tools: []tool{system("psql")}, work: `PATH=$(echo /usr/lib/postgresql/*/bin):$PATH
				data=$(mktemp -d); port=$((20000 + RANDOM % 9999)); initdb -NA trust $data >/dev/null
				pg_ctl -sD $data -l $data/log -o "-k $data -p $port" start; trap "pg_ctl -sD $data stop; rm -r $data" EXIT
				for host in $data localhost; do psql -h $host -p $port -c 'select 1' postgres; done`,
		},
		{
			name: "Redis, started by the tests", tools: []tool{system("redis-server")}, work: `port=$((10000 + RANDOM % 9999))
				redis-server --port $port --unixsocket redis.sock >/dev/null & trap "kill $!" EXIT
				for i in {1..100}; do [ ! -e redis.sock ] || break; sleep .05; done
				redis-cli -p $port set a hello; redis-cli -s redis.sock get a | grep hello`,
		},
		{
			name: "tmux", tools: []tool{system("tmux")}, work: `tmux="tmux -L job$RANDOM"; $tmux new -d sh; trap "$tmux kill-server" EXIT; $tmux send 'echo hel""lo' Enter
				for i in {1..100}; do $tmux capture-pane -p | grep hello && exit; sleep .05; done; exit 1`,
		},
		{
			name: "zsh as the shell", tools: []tool{system("zsh"), variable("SHELL", "/usr/bin/zsh")},
			before: "echo 'alias ll=ls' | tee ~/.zshrc ~/.zshenv ~/.zprofile", work: `$SHELL -lc 'cat =(echo hello) <<<again' | grep hello`,
		},
		{name: "bash as a login shell", expected: "profile: Permission denied", before: "echo 'alias ll=ls' | tee ~/.bashrc ~/.profile", work: `bash -lc 'cat <(echo hello)' | grep hello`},
		{name: "curl", tools: []tool{system("curl")}, work: "curl -fsS https://" + publicHost + "/hello | grep hello"},
	})
}
