//! Says in plain words what a player should know about their connection.

use wakeline::LinkStatus;

/// It gives nothing while the connection keeps up and nothing is loading. Each sentence fits in 80 columns.
pub fn link_news(link: LinkStatus) -> Option<String> {
    let limit = link
        .down_limit
        .map(|bytes| format!("Slow connection ({:.0} kB/s)", (bytes as f32 / 1000.0).max(1.0)));
    let loading = link
        .loading
        .map(|loading| format!("Loading the world: {:.0}%", (100.0 * loading.fraction()).floor()));
    match (limit, loading) {
        (Some(limit), Some(loading)) => Some(format!("{limit}. {loading}")),
        (None, Some(loading)) => Some(loading),
        (Some(limit), None) if link.coarse_actors > 0 => {
            Some(format!("{limit}: others are shown less often, and later."))
        }
        _ if link.up_limit.is_some() => {
            Some("Slow upload: your steering reaches the server a little late.".into())
        }
        _ => None,
    }
}

#[test]
fn a_link_that_keeps_up_is_no_news_and_a_slow_one_says_what_it_costs() {
    let mut link = LinkStatus::default();
    link.down_limit = Some(5800);
    assert_eq!(link_news(link), None);
    link.coarse_actors = 40;
    assert_eq!(
        link_news(link).unwrap(),
        "Slow connection (6 kB/s): others are shown less often, and later."
    );
    let mut loading = wakeline::Loading::default();
    (loading.bytes_done, loading.bytes_left) = (999, 1);
    link.loading = Some(loading);
    assert_eq!(link_news(link).unwrap(), "Slow connection (6 kB/s). Loading the world: 99%");
}
