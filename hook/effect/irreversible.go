package effect

import (
	"slices"
	"strings"

	"guard/hook/shell"
)

// An act is a command that no snapshot can take back.
type act struct {
	programs string
	args     string // patterns for [Matches], with " | " between them
	destroys string // what it destroys; empty if it publishes
}

const (
	cloud    = "cloud resources"
	database = "a database"
	cluster  = "a cluster, or a part of one"
	volume   = "volumes"
	release  = "a published package or release"
)

var acts = [...]act{
	{"npm pnpm yarn bun lerna changeset jsr deno vsce ovsx", "publish | npm publish", ""},
	{"cargo poetry uv hatch flit pdm rye maturin", "publish", ""},
	{"cargo", "release --execute", ""},
	{"twine", "upload", ""},
	{"python", "setup.py upload", ""},
	{"gem nuget helm oras crane buf", "push", ""},
	{"skopeo", "copy * docker://*", ""},
	{"crane regctl", "copy | cp | image copy", ""},
	{"ko", "publish", ""},
	{"dotnet", "nuget push", ""},
	{"pod", "trunk push", ""},
	{"mix", "hex.publish", ""},
	{"dart flutter", "pub publish", ""},
	{"mvn mvnw", "deploy | clean deploy | release:perform", ""},
	{"gradle gradlew", "publish | publishToSonatype | publishPlugins", ""},
	{"docker podman buildah nerdctl docker-compose", "push | image push | manifest push | compose push | build --push | buildx --push", ""},
	{"gh glab", "release create | release upload | gist create | snippet create", ""},
	{"goreleaser", "release | publish", ""},
	{"semantic-release release-it np", "", ""},

	{"npm pnpm", "unpublish", release},
	{"cargo gem", "yank", release},
	{"gh glab", "release delete | release delete-asset", release},
	{"gh glab", "repo delete", "a hosted repository"},
	{"terraform tofu terragrunt", "destroy | apply -destroy | apply --destroy | run-all destroy | workspace delete", cloud},
	{"pulumi", "destroy | down | stack rm", cloud},
	{"cdk cdktf sst vagrant", "destroy | remove", cloud},
	{"serverless sls sam", "remove | delete", cloud},
	{"aws", "s3 rm | s3 rb | s3 sync --delete | * delete-* | * terminate-* | * batch-delete-* | * purge-* | kms schedule-key-deletion", cloud},
	{"gcloud az doctl oci hcloud linode-cli scw civo ibmcloud", "* delete | * delete-batch | * destroy | * purge | storage rm", cloud},
	{"gsutil s3cmd mc", "rm | rb | del", "a bucket, or files in one"},
	{"rclone", "purge | delete", "a bucket, or files in one"},
	{"bq", "rm", database},
	{"fly flyctl", "destroy | * destroy | * delete", cloud},
	{"heroku", "destroy | *:destroy | pg:reset", cloud},
	{"vercel", "remove | rm | project rm | project remove", cloud},
	{"netlify firebase", "*:delete | database:remove", cloud},
	{"wrangler railway supabase turso neonctl pscale", "delete | * delete | * destroy", cloud},
	{"kubectl oc", "delete", cluster},
	{"helm helmfile", "uninstall | delete | del | destroy", cluster},
	{"kind minikube eksctl kops", "delete", cluster},
	{"k3d", "cluster delete", cluster},
	{"kubeadm", "reset", cluster},
	{"docker podman nerdctl", "volume rm | volume remove | volume prune | system prune --volumes | system reset | compose down -v | compose down --volumes", volume},
	{"docker-compose podman-compose", "down -v | down --volumes", volume},
	{"zfs zpool", "destroy", volume},
	{"lvremove vgremove pvremove", "", volume},
	{"dropdb", "", database},
	{"mysqladmin", "drop", database},
	{"redis-cli valkey-cli", "flushall | flushdb | FLUSHALL | FLUSHDB", database},
	{"prisma", "migrate reset | db push --force-reset", database},
	{"supabase", "db reset", database},
	{"rails rake sequelize sequelize-cli", "db:drop* | db:reset | db:purge", database},
	{"mix", "ecto.drop | ecto.reset", database},
	{"php sail", "artisan migrate:fresh | artisan migrate:reset | artisan migrate:refresh | artisan db:wipe | *console doctrine:database:drop", database},
	{"dotnet", "ef database drop", database},
	{"typeorm", "schema:drop", database},
	{"flyway liquibase", "clean | drop-all | dropAll", database},
	{"migrate dbmate", "drop", database},
	{"sqlx diesel", "database drop | database reset", database},
	{"python django-admin", "*manage.py flush | *manage.py reset_db | flush", database},
}

// isDryRun reports whether the arguments ask for a trial, or for help.
func isDryRun(args []string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		name, value, _ := strings.Cut(arg, "=")
		return in(name, "--dry-run --dryrun --help -help --snapshot --preview-only --generate-cli-skeleton") && !in(value, "false none")
	}) || in(last(args), "-h help") || first(from(args, 1)) == "help"
}

func (t *tracer) irreversible(c *shell.Command, name string) {
	for i := range acts {
		a := &acts[i]
		if !in(name, a.programs) || isDryRun(c.Args) || name == "cargo" && slices.Contains(c.Args, "-n") {
			continue
		}
		for pattern := range strings.SplitSeq(a.args, " | ") {
			if !Matches(c.Args[1:], strings.Fields(pattern)) {
				continue
			}
			if a.destroys == "" {
				t.does(c, Publish, "")
			} else {
				t.emit(c, Effect{Kind: Destroy, Text: a.destroys})
			}
			return
		}
	}
}

func (t *tracer) crontab(c *shell.Command) string {
	if o := parse(c.Args[1:], "-u"); o.has("-r") || !o.has("-l -e -T -V") && (len(o.operands) > 0 || c.Stdin != "") {
		t.emit(c, Effect{Kind: Destroy, Text: "the crontab"})
	}
	return unknown()
}

// disk covers what formats a disk or stops the machine, and reports whether the command is such a one.
func (t *tracer) disk(c *shell.Command, name string) bool {
	args := c.Args[1:]
	switch {
	case slices.Contains(args, "--help") || slices.Contains(args, "--dry-run"):
		return false
	case in(name, "shutdown reboot halt poweroff") && !slices.Contains(args, "-c"), in(name, "init telinit") && in(first(args), "0 6"),
		in(name, "systemctl loginctl launchctl") && in(parse(args, "").operand(0), "reboot poweroff halt kexec"),
		name == "kill" && len(args) > 1 && last(args) == "-1":
		t.does(c, Shutdown, "")
	case name == "diskutil" && slices.ContainsFunc(args, func(arg string) bool {
		return in(strings.ToLower(arg), "erasedisk erasevolume zerodisk randomdisk secureerase partitiondisk reformat deletecontainer deletevolume")
	}):
		t.does(c, Format, last(args))
	case strings.HasPrefix(name, "mkfs") || strings.HasPrefix(name, "newfs") || in(name, "mke2fs mkswap mkdosfs blkdiscard"),
		name == "wipefs" && parse(args, "").has("-a --all -o") && !parse(args, "").has("-n"),
		in(name, "fdisk sfdisk gdisk sgdisk cfdisk parted") && !parse(args, "").has("-l --list -p --print -d --dump") && last(args) != "print",
		in(name, "cryptsetup nvme") && in(first(args), "luksFormat erase format sanitize"):
		for _, arg := range args { // an image file is not a disk
			if strings.HasPrefix(arg, "/dev/") || shell.Blind(arg) {
				t.does(c, Format, arg)
			}
		}
	default:
		return false
	}
	return true
}
