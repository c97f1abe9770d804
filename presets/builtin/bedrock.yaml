presets:
  bedrock:
    description: Your AWS credentials, for a model on Bedrock. Every command in the sandbox can read them.
    env: [AWS_PROFILE, AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_SESSION_TOKEN]
    read: [~/.aws]
