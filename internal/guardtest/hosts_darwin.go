package guardtest

func mainHosts() []Host { return []Host{{Name: "user"}} }

func otherHosts() []Host { return nil }
