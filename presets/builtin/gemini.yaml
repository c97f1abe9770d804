presets:
  gemini:
    description: On for Gemini CLI. Its own variables, but for the secret ones.
    env: ["GEMINI_*", "GOOGLE_GENAI_*", GOOGLE_GEMINI_BASE_URL, GOOGLE_VERTEX_BASE_URL, GOOGLE_CLOUD_PROJECT,
      GOOGLE_CLOUD_LOCATION, CODE_ASSIST_ENDPOINT, NO_BROWSER]
    hide: [$GEMINI_CLI_HOME/.gemini]
