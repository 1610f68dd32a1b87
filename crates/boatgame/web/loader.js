// Fetches the game with a progress bar, unpacks it and starts it. It also answers the events that are the page's own.

const SHORTEST_LIFE_MS = 15_000;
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

// F3 opens the inspector, and not the browser's own Find bar.
addEventListener("keydown", (event) => event.key === "F3" && event.preventDefault(), true);

// A browser may take a page's graphics away, as when a phone is short of memory, and all that was uploaded goes with
// them. The game's state is on its server or in storage, so the page starts afresh. Only a page that has lasted does so
// unasked, or a driver that fails at once would reload it for ever.
document.getElementById("game")?.addEventListener("webglcontextlost", () => {
    const hasLasted = performance.now() > SHORTEST_LIFE_MS;
    document.getElementById("loading")?.removeAttribute("hidden");
    status.textContent = `The browser has taken the graphics away. ${hasLasted ? "Starting again..." : "Reload the page to go on."}`;
    if (hasLasted) {
        // A hidden page gets no frame until it is shown.
        requestAnimationFrame(() => location.reload());
    }
});

try {
    const [glue, game] = await Promise.all([import(progress.dataset.glue ?? ""), unpacked(progress.dataset.game ?? "")]);
    await glue.default({ module_or_path: game });
} catch (error) {
    status.textContent = `The game did not load (${error instanceof Error ? error.message : error}); reload the page.`;
}

export {};
