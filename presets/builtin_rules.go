package presets

// BuiltinRule is one of the hook's own rules. A preset changes its verdict by naming its ID.
type BuiltinRule struct {
	ID      string
	Verdict Verdict
	Reason  string
	// Next is the way forward when the rule stops a call.
	Next string
	// Firm rules yield only to a rule that names their ID, not to an exception for a command.
	Firm bool
}

// HandOver is the next step where there is no safe alternative.
const HandOver = "If this is needed, show the user the whole command and ask them to run it in another terminal."

const useTrash = "Use `guard trash PATH`, which the user can undo."

// BuiltinRules are listed, with examples, in docs/rules.md.
var BuiltinRules = [...]BuiltinRule{
	{"delete.vital", Deny, "That cannot be brought back.", "Delete only the files that you mean, by name, inside the project. " + HandOver, true},
	{"delete.outside", Deny, "It lies outside the writable paths, where no snapshot reaches.", HandOver, false},
	{"delete.empty-variable", Deny, "A variable that is unset, or whose command failed, is empty.", "Write the path out, or have the shell stop if the variable is empty, as in `rm -rf \"${DIR:?}/build\"`.", false},
	{"delete.inside", Save, "Deleted work is lost.", useTrash, false},
	{"delete.unknown", Save, "What it would delete cannot be known beforehand.", useTrash, false},
	{"delete.temp", Pass, "Deleted files are lost.", useTrash, false},
	{"write.outside", Deny, "It lies outside the writable paths.", "Write inside the project or below $TMPDIR. " + HandOver, false},

	{"git.discard", Save, "Work that is not committed, or not merged, would be lost.", "Put the work aside with `git stash -u`. " + HandOver, false},
	{"git.reset-hard", Save, "Work that is not committed would be lost.", "Put the work aside with `git stash -u`, then move the branch with `git reset --keep COMMIT`.", false},
	{"git.push", Deny, "A push publishes the work and cannot be taken back.", "Commit your work, then show the user the whole command and ask them to run it in another terminal.", false},
	{"git.add-secret", Deny, "A secret that is committed stays in the history.", "Add the file to .gitignore, or stage the other files by name, as in `git add FILE`.", false},
	{"git.add-all", Pass, "That can take in files that nobody meant to commit.", "Stage files by name, as in `git add FILE`.", false},

	{"remote.publish", Ask, "That cannot be taken back.", HandOver, false},
	{"remote.destroy", Ask, "No snapshot can bring that back.", HandOver, false},

	{"system.disk", Deny, "All that is on the disk would be lost.", HandOver, true},
	{"system.permissions", Deny, "The old modes and owners cannot be brought back.", "Change only the files that you mean, inside the project.", true},
	{"system.shutdown", Deny, "That would end the user's other work too.", HandOver, true},
	{"system.fork-bomb", Deny, "The machine would stop answering.", "Start a bounded number of processes.", true},

	{"run.hidden", Deny, "Nobody has read what it would do.", "Save it to a file, as in `curl -fsSL URL -o script.sh`, read that, and run it in a later call.", false},
	{"run.indirect", Pass, "That hides which command runs.", "Write the command out, with its own name first.", false},
	{"run.decode", Pass, "That hides what the text says.", "Use the Write or Edit tool to put plain text into a file.", false},
	{"run.wrapped", Deny, "The user has a wrapper for this.", "Use `guard call NAME`.", false},

	{"send.data", Deny, "Data may go only to this machine and to listed hosts.", HandOver, false},
	{"send.listed", Pass, "No data may be sent.", HandOver, false},
	{"send.code", Deny, "Data may go only to this machine and to listed hosts.", "Take the sending out, or write its destination out if that is this machine. " + HandOver, false},
	{"send.network-code", Pass, "No code may use the network.", "Take the network code out. " + HandOver, false},
	{"send.tool", Ask, "It goes through the agent's API, which the sandbox does not filter.", "Put it in a file in the project, and tell the user where.", false},

	{"url.host", Deny, "Only listed hosts may be read.", HandOver, false},
	{"url.path", Deny, "A long URL can carry data out.", "Use a shorter URL.", false},
	{"url.query", Deny, "A long URL can carry data out.", "Use a shorter URL.", false},

	{"secret.value", Deny, "A secret must stay where it is kept.", "Refer to it by its variable's name, and let the program read it when it runs.", false},
	{"secret.environment", Deny, "Secrets would end up in the conversation.", "Print a harmless variable by name, as in `printenv PATH`, or test one with `test -n \"$NAME\" && echo set`.", false},
	{"secret.filtered", Pass, "A filter can let a secret through.", "Print a harmless variable by name, as in `printenv PATH`.", false},
	{"secret.print", Deny, "Its secrets would end up in the conversation.", "Read its template, list its names with `cut -d= -f1 .env`, search with `git grep NAME`, or let the program that needs it load it.", false},
	{"secret.create", Pass, "Secret files are the user's to make.", HandOver, false},
	{"secret.write", Deny, "Secret files are the user's to change.", "Change its template, such as .env.example, and tell the user what to fill in.", false},

	{"guard.settings", Deny, "That would change what guards this agent, or what runs later outside the sandbox.", "Show the user the change and ask them to make it.", true},

	{"shell.syntax", Deny, "What cannot be read cannot be judged.", "Correct the command and try again.", true},
	{"shell.limit", Deny, "What cannot be read cannot be judged.", "Split it into smaller commands, or put its data in a file with the Write tool.", true},
}
