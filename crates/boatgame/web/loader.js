// Fetches the game with a progress bar, unpacks it and starts it.

const progress = /** @type {HTMLProgressElement} */ (document.getElementById("progress"));
const status = /** @type {HTMLElement} */ (document.getElementById("status"));

/**
 * @param {string} address
 * @returns {Promise<Response>}
 */
async function unpacked(address) {
    const { ok, body } = await fetch(address);
    if (!ok || !body) {
        throw new Error("the server may have a newer one");
    }
    /** @type {TransformStream<Uint8Array<ArrayBuffer>, BufferSource>} */
    const counter = new TransformStream({
        transform(bytes, next) {
            progress.value += bytes.length;
            next.enqueue(bytes);
        },
    });
    const wasm = body.pipeThrough(counter).pipeThrough(new DecompressionStream("gzip"));
    return new Response(wasm, { headers: { "Content-Type": "application/wasm" } });
}

try {
    const [glue, game] = await Promise.all([import(progress.dataset.glue ?? ""), unpacked(progress.dataset.game ?? "")]);
    await glue.default({ module_or_path: game });
} catch (error) {
    status.textContent = `The game did not load (${error instanceof Error ? error.message : error}); reload the page.`;
}

export {};
