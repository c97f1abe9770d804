package wire

// Trash moves one file or folder to the user's trash. The request is its absolute path as the
// sandbox sees it, with the symlinks of its parents resolved. It is bytes, since a name need not be UTF-8.
const Trash Op[[]byte, Empty] = "trash"

// CallWrapper runs one of the user's wrappers.
const CallWrapper Op[WrapperCall, Outcome] = "call"

// WrapperCall names a wrapper, and the agent's arguments to it.
type WrapperCall struct {
	Name string
	Args []string
}

// Outcome is how a program ended outside.
type Outcome struct {
	Stdout, Stderr []byte
	Code           int
}

// IsOwnRemote reports whether the URL is that of one of the user's own remotes.
const IsOwnRemote Op[string, bool] = "git-own"

// UploadPack fetches from the user's remote at the URL. After the reply, the connection
// speaks version 2 of git's protocol.
const UploadPack Op[string, Empty] = "git-fetch"

// ListForPush returns the refs of the user's remote, for a push that has no updates yet.
const ListForPush Op[PushRequest, Listing] = "git-list"

// Listing is what a remote has.
type Listing struct {
	// Format is the hash function: sha1 or sha256. It is empty if there are no refs.
	Format string
	Refs   []Ref
}

// Ref is a ref of a remote.
type Ref struct {
	Name, ID string
	// Target is what a symbolic ref names, and Peeled what an annotated tag does.
	Target, Peeled string `json:",omitempty"`
}

// Push updates the user's remote. A pack with the objects follows the request, up to the end of the stream.
const Push Op[PushRequest, PushResult] = "git-push"

// PushRequest is a push, with every spelling resolved by the git inside.
type PushRequest struct {
	URL     string
	Format  string
	Updates []Update
	Atomic  bool
	// Options are those of `git push -o`.
	Options []string
	// Plain marks a `git push`, as against a `guard push`.
	Plain bool
}

// Update is the change to one ref.
type Update struct {
	Ref string
	// New is empty to delete the ref.
	New   string
	Force bool
	// Lease, if set, forces the update only while the ref has this id; all zeros mean that it must not exist.
	Lease string `json:",omitempty"`
	// Tracking is the project's ref that mirrors Ref, and Branch the local branch that is to follow it.
	// They matter only to a push that is held, since git sets them itself after any other.
	Tracking, Branch string `json:",omitempty"`
}

// PushResult says what became of a push.
type PushResult struct {
	// Rejected has the reason for each ref that was not updated.
	Rejected map[string]string
	// Messages are the remote's and guard's, for standard error.
	Messages string
}
