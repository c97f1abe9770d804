package toolchain

// Folders in home that differ between systems.
const (
	pnpmParent = ".local/share"
	// nativeConfig and nativeCache are for tools that follow the system's own convention.
	nativeConfig = "$CONFIG"
	nativeCache  = "$CACHE"
)
