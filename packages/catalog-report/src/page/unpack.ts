/** The value in one of the file's blocks. */
export async function unpack<T>(id: string): Promise<T> {
  const binary = atob(document.getElementById(id)!.textContent);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < binary.length; index++) bytes[index] = binary.charCodeAt(index);
  const stream = new Response(bytes).body!.pipeThrough(new DecompressionStream('gzip'));
  return (await new Response(stream).json()) as T;
}
