#!/usr/bin/env node
import '../dist/install.js';
