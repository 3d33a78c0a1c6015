// Writes 25 users in three files, and kills itself just before its nth change to the store.
import { JsonFileWriter } from '@quarrykit/io-json';
import { ParquetFileWriter } from '@quarrykit/io-parquet';
import { openStore } from '@quarrykit/objectstore';

const {
  location,
  storeOptions,
  format,
  mode,
  changes,
  rowCount = 25,
  chunkSize = 10,
} = JSON.parse(process.argv[2]);
const store = openStore(location, storeOptions);
let count = 0;
for (const name of ['put', 'copy', 'delete']) {
  const change = store[name].bind(store);
  let last = Promise.resolve();
  store[name] = (...args) => {
    const next = () => (count++ === changes ? process.kill(process.pid, 'SIGKILL') : change(...args));
    // One copy at a time, so that a kill can fall between two.
    return name === 'copy' ? (last = last.then(next)) : next();
  };
}

const Writer = format === 'JSON' ? JsonFileWriter : ParquetFileWriter;
const rows = Array.from({ length: rowCount }, (_, id) => ({ id, name: `user ${id}` }));
await Writer.use({ path: 'out', store, mode, chunkSize }, (writer) => writer.write(rows)).catch((error) => {
  console.log(error.code);
});
