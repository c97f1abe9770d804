presets:
  strict:
    description: Denies what is usually saved, asked about or judged case by case. Only listed hosts may be read.
    network: listed
    rules:
      - {id: delete.inside, verdict: deny}
      - {id: delete.unknown, verdict: deny}
      - {id: delete.temp, verdict: deny}
      - {id: git.reset-hard, verdict: deny}
      - {id: git.add-all, verdict: deny}
      - {id: remote.publish, verdict: deny}
      - {id: remote.destroy, verdict: deny}
      - {id: run.indirect, verdict: deny}
      - {id: run.decode, verdict: deny}
      - {id: send.listed, verdict: deny}
      - {id: send.network-code, verdict: deny}
      - {id: secret.filtered, verdict: deny}
      - {id: secret.create, verdict: deny}
      - {command: sed, verdict: deny, reason: It can write files and run commands. Use the Read and Edit tools.}
      - {command: awk, verdict: deny, reason: It can write files and run commands. Use the Read and Edit tools.}
