//! Tells a host's own page from other sites' pages, which must not open game connections with their visitors' browsers.

use axum::http::Uri;

/// Whether the page is at the target, or on the same host behind a proxy at the usual port for HTTPS.
pub(super) fn is_own(origin: &str, target: &str) -> Option<bool> {
    let (origin, target): (Uri, Uri) = (origin.parse().ok()?, target.parse().ok()?);
    let usual_port = match origin.scheme_str()? {
        "http" => 80,
        "https" => 443,
        _ => return None,
    };
    let port = origin.port_u16().unwrap_or(usual_port);
    let is_same_host = origin.host()?.eq_ignore_ascii_case(target.host()?);
    Some(is_same_host && (port == 443 || port == target.port_u16().unwrap_or(usual_port)))
}

#[test]
fn only_the_servers_own_page_is_let_in() {
    let own = [
        ("http://localhost:4770", "localhost:4770"),
        ("http://[::1]:4770", "[::1]:4770"),
        ("https://example.org", "Example.org:4770"),
        ("http://example.org", "example.org"),
    ];
    let others = [
        ("", "localhost:4770"),
        ("null", "localhost:4770"),
        ("http://localhost:8080", "localhost:4770"),
        ("https://example.org.example.net", "example.org:4770"),
        ("file://localhost:4770", "localhost:4770"),
        ("http://localhost:4770", ""),
    ];
    assert!(own.iter().all(|(origin, target)| is_own(origin, target) == Some(true)));
    assert!(others.iter().all(|(origin, target)| is_own(origin, target) != Some(true)));
}
