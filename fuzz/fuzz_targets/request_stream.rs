//! Nothing on a page's stream may panic a host, and where packets cut it must not matter.

#![no_main]

#[path = "../../crates/wakeline-net/src/native/web/request_stream.rs"]
mod request_stream;

use request_stream::{Item, RequestStream};
use web_transport_proto::ConnectRequest;

/// A host stops reading at a close.
fn read<'a>(pieces: impl Iterator<Item = &'a [u8]>) -> Vec<String> {
    let (mut stream, mut items) = (RequestStream::default(), Vec::new());
    for piece in pieces {
        stream.push(piece);
        while let Some(item) = stream.next().transpose() {
            match item {
                Ok(Item::Request(request)) => items.push(request.url.into()),
                Ok(Item::Close { code, reason }) => {
                    return [items, vec![format!("{code} {reason}")]].concat();
                }
                Err(_) => return [items, vec!["malformed".into()]].concat(),
            }
        }
    }
    items
}

libfuzzer_sys::fuzz_target!(|input: (bool, u8, &[u8])| {
    let (has_request, piece_len, rest) = input;
    let mut bytes = Vec::new();
    if has_request {
        let url = url::Url::parse("https://localhost/wakeline").unwrap();
        ConnectRequest::new(url).encode(&mut bytes).unwrap();
    }
    bytes.extend(rest);
    let whole = read([&bytes[..]].into_iter());
    assert!(!has_request || whole[0] == "https://localhost/wakeline");
    assert_eq!(read(bytes.chunks(1 + usize::from(piece_len))), whole);
});
