package guardtest

const docker = "namespaces,mounts,pidfd_getfd"

func mainHosts() []Host {
	return []Host{
		{Name: "user"},
		{Name: "root", Root: true},
		{Name: "ubuntu-24.04", Lacks: "mounts", Landlock: 4},
		{Name: "docker-root", Lacks: docker, Root: true},
		{Name: "wsl2", Lacks: "listener", Landlock: 3},
	}
}

func otherHosts() []Host {
	return []Host{
		{Name: "docker-user", Lacks: docker},
		{Name: "no-namespaces", Lacks: "namespaces"},
		{Name: "wsl2-root", Lacks: "listener", Root: true},
		{Name: "ubuntu-22.04", Landlock: 1},
		{Name: "ubuntu-22.04-root", Landlock: 1, Root: true},
		{Name: "debian-12", Landlock: 2},
		{Name: "landlock-6", Landlock: 6},
		{Name: "docker-landlock-1", Lacks: docker, Landlock: 1},
		{Name: "docker-landlock-1-root", Lacks: docker, Landlock: 1, Root: true},
		{Name: "no-namespaces-landlock-2", Lacks: "namespaces", Landlock: 2},
		{Name: "no-namespaces-landlock-3", Lacks: "namespaces", Landlock: 3},
		{Name: "no-namespaces-landlock-5", Lacks: "namespaces", Landlock: 5},
		// guard does nothing different on 7 and 8, nor on 10 and later.
		{Name: "no-namespaces-landlock-6", Lacks: "namespaces", Landlock: 6},
	}
}
