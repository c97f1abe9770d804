presets:
  vertex:
    description: Your Google Cloud credentials, for a model on Vertex AI. Every command in the sandbox can read them.
    env: [GOOGLE_APPLICATION_CREDENTIALS, GOOGLE_CLOUD_PROJECT, GCLOUD_PROJECT]
    read: [~/.config/gcloud/application_default_credentials.json, $GOOGLE_APPLICATION_CREDENTIALS]
