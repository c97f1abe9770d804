package toolchain

// Folders in home that differ between systems.
const (
	pnpmParent = "Library"
	// nativeConfig and nativeCache are for tools that follow the system's own convention.
	nativeConfig = "~/Library/Application Support"
	nativeCache  = "~/Library/Caches"
)
