presets:
  darwin:
    description: Always on under macOS. The system, Xcode and Homebrew, for reading.
    # Not /System as a whole: the data volume, and so every home folder, is below it.
    read: [/usr, /bin, /sbin, /opt, /nix/store, /private/etc, /Applications,
      /System/Library, /System/Cryptexes, /System/iOSSupport, /System/Volumes/Preboot,
      /Library/Apple, /Library/Developer, /Library/Frameworks, /Library/Java, /Library/Perl, /Library/Python, /Library/Ruby,
      /Library/TeX, /Library/Fonts, /Library/Filesystems/NetFSPlugins, /Library/Application Support/ClaudeCode,
      /Library/Preferences/Logging, /Library/Preferences/.GlobalPreferences.plist, /Library/Preferences/com.apple.dt.Xcode.plist,
      /private/var/db/timezone, /private/var/select, /opt/homebrew/var/homebrew, /usr/local/var/homebrew,
      ~/.CFUserTextEncoding, ~/Library/Preferences/.GlobalPreferences.plist, ~/Library/Developer/Toolchains, ~/Library/Fonts,
      ~/Library/Java/JavaVirtualMachines, ~/Library/Python]
    # Homebrew's var holds the data of the user's databases.
    hide: [/opt/homebrew/var, /usr/local/var, /private/etc/master.passwd, /private/etc/krb5.keytab, /private/etc/ssh,
      /private/etc/sudoers, /private/etc/sudoers.d, ~/Library/Keychains, ~/Library/Cookies, ~/Library/Mail, ~/Library/Messages,
      ~/Library/Safari, ~/Library/Containers, ~/Library/Group Containers]
    # launchd starts what is put here.
    protect: [~/Library/LaunchAgents]
    # The per-user temp and cache folders hold every program's files. With the suffix, macOS hands out a part of each.
    temp: [/private/tmp, $TMPDIR/guard-$GUARD_KEY, $TMPDIR/../C/guard-$GUARD_KEY]
    env: [DEVELOPER_DIR, SDKROOT, TOOLCHAINS, MACOSX_DEPLOYMENT_TARGET, ARCHFLAGS, COMMAND_MODE, __CF_USER_TEXT_ENCODING,
      HOMEBREW_PREFIX, HOMEBREW_CELLAR, HOMEBREW_REPOSITORY]
    set-env:
      DIRHELPER_USER_DIR_SUFFIX: guard-$GUARD_KEY
      xcrun_db: $GUARD_CACHE/xcrun_db
      CLANG_MODULE_CACHE_PATH: $GUARD_CACHE/clang
      HOMEBREW_CACHE: $GUARD_CACHE/homebrew
      HOMEBREW_LOGS: $GUARD_CACHE/homebrew-logs
      HOMEBREW_TEMP: $GUARD_CACHE/tmp
      HOMEBREW_NO_AUTO_UPDATE: "1"
      CLAUDE_CODE_TMPDIR: $GUARD_CACHE/tmp
