apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}-session
stringData:
  SESSION_KEY: {{ randAlphaNum 32 | quote }}
