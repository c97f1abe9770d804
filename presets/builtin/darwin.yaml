presets:
  darwin:
    description: Always on under macOS. The system, for reading.
    read: [/usr, /bin, /sbin, /System, /opt]
    temp: [/private/tmp]
