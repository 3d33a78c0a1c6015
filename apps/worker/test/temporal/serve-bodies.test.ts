import { freePort } from '@quarrykit/test-servers';
import { expect, onTestFinished, test } from 'vitest';
import { scratch } from '../quarrykit.js';
import { secretKey, startService } from './deployment.js';

test('serve takes bodies as clients of the published API send them', async () => {
  const [port, token] = [await freePort(), 'a-token-for-the-tests'];
  const place = ['--temporal', `127.0.0.1:${await freePort()}`, '--store', scratch(), '--port', String(port)];
  const server = await startService(['serve', ...place], {
    QUARRYKIT_SECRET_KEY: secretKey,
    QUARRYKIT_API_TOKEN: token,
  });
  onTestFinished(() => server.stop());
  async function post(path, body) {
    const response = await fetch(`http://127.0.0.1:${port}/workflows/v1/${path}`, {
      method: 'POST',
      headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
      body: JSON.stringify(body),
    });
    return { code: response.status, ...(await response.json()) };
  }

  const credentials = { host: '127.0.0.1', port: null, credentialSource: 'direct', extra: null };
  const { data } = await post('config/w', {
    credentials,
    metadata: { 'include-filter': null },
    workflow_id: null,
  });
  expect(data).toEqual({ credential_guid: expect.any(String), metadata: {} });
  expect(await post('config/w')).toMatchObject({ code: 200, data });
  expect((await post('auth', { ...credentials, extra: '{' })).details).toMatch(/extra.*not valid JSON/);
  expect(await post('file')).toMatchObject({ code: 404, success: false, error: 'ROUTE_NOT_FOUND' });
});
