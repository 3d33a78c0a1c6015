#!/usr/bin/env node
// The command of an install from git, which carries the app as a bundled dependency.
import '@quarrykit/worker/main';
