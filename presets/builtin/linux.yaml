presets:
  linux:
    description: Always on under Linux. The system, for reading.
    read: [/usr, /bin, /sbin, /lib, /lib32, /lib64, /libx32, /etc, /opt, /sys, /nix/store, /gnu/store, /snap,
      /run/current-system, /home/linuxbrew/.linuxbrew, /var/lib/dpkg, /var/lib/rpm, /var/cache/fontconfig, /etc/resolv.conf]
    # Root owns these, so dropping its capabilities does not close them.
    hide: [/etc/shadow, /etc/shadow-, /etc/gshadow, /etc/gshadow-, /etc/ssh/ssh_host_rsa_key, /etc/ssh/ssh_host_ecdsa_key,
      /etc/ssh/ssh_host_ed25519_key, /etc/ssl/private, /etc/krb5.keytab, /etc/wireguard, /etc/letsencrypt/archive,
      /etc/NetworkManager/system-connections, /etc/kubernetes, /etc/rancher, /etc/apt/auth.conf]
    temp: [/tmp, /dev/shm]
