import { program } from './program.js';

// The AWS SDK's notice about its future releases is for whoever upgrades it, not for those who run the command.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';

// Node 20 has no `navigator`. Without one, `pg` loads the whole of `fetch` to learn that this is not Cloudflare.
(globalThis as { navigator?: unknown }).navigator ??= { userAgent: 'Node.js/20' };

// `quarrykit … | head` is not a fault.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
  process.exit();
});

await program.parseAsync();
