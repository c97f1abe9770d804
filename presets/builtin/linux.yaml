presets:
  linux:
    description: Always on under Linux. The system, for reading.
    read: [/usr, /bin, /sbin, /lib, /lib32, /lib64, /libx32, /etc, /opt, /sys, /nix/store, /gnu/store, /snap,
      /run/current-system, /home/linuxbrew, /var/lib/dpkg, /var/lib/rpm, /var/cache/fontconfig, /etc/resolv.conf]
    # Root owns these, so dropping its capabilities does not close them.
    hide: [/etc/shadow, /etc/shadow-, /etc/gshadow, /etc/gshadow-, /etc/sudoers, /etc/sudoers.d, /etc/ssh, /etc/ssl/private,
      /etc/krb5.keytab, /etc/wireguard, /etc/NetworkManager/system-connections, /etc/letsencrypt, /etc/kubernetes,
      /etc/apt/auth.conf, /etc/apt/auth.conf.d, /etc/environment]
    temp: [/tmp, /dev/shm]
