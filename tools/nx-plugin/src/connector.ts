import { fileURLToPath } from 'node:url';
import {
  formatFiles,
  generateFiles,
  installPackagesTask,
  logger,
  readJson,
  updateJson,
  type GeneratorCallback,
  type Tree,
} from '@nx/devkit';

interface Manifest {
  readonly dependencies: Record<string, string>;
  readonly devDependencies: Record<string, string>;
}

const templates = fileURLToPath(new URL('../templates/connector', import.meta.url));

/** Writes `packages/connector-<name>`: a working connector on `information_schema`, for the user to make their own. */
export default async function connector(tree: Tree, { name }: { name: string }): Promise<GeneratorCallback> {
  if (!/^[a-z][a-z\d]*(-[a-z\d]+)*$/.test(name)) {
    throw new Error(
      `"${name}" cannot be a URL scheme. Use lower-case letters, digits and "-", as in acme-cloud.`,
    );
  }
  const folder = `packages/connector-${name}`;
  if (tree.exists(folder)) throw new Error(`${folder} already exists. Choose another name.`);

  // The versions are those that the workspace already has.
  const { dependencies, devDependencies } = readJson<Manifest>(
    tree,
    'packages/connector-postgres/package.json',
  );
  const identifier = `${name.replace(/-(.)/g, (_, letter: string) => letter.toUpperCase())}Connector`;
  generateFiles(tree, templates, folder, {
    name,
    identifier,
    versions: { ...dependencies, ...devDependencies },
  });
  tree.write(`${folder}/LICENSE`, tree.read('LICENSE')!);
  updateJson(tree, 'tsconfig.json', (config: { references: { path: string }[] }) => ({
    ...config,
    references: [...config.references, { path: folder }].sort((a, b) => a.path.localeCompare(b.path)),
  }));
  await formatFiles(tree);

  return () => {
    installPackagesTask(tree, true);
    logger.info(
      `Put your driver in ${folder}/src/session.ts, then run: npx nx test @quarrykit/connector-${name}`,
    );
  };
}
