language: typescript
app: node bin/fleetc.js synth
# cdk8s deletes this before it runs the app. fleetc writes dist/ and leaves a link here, so a failed run wipes nothing.
output: cdk8s.out
