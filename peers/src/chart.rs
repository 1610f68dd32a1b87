//! Draws the cost of `cruise` against its number of players.

use std::{error::Error, path::Path};

use plotters::prelude::*;

use crate::run::Cost;

pub struct Series {
    pub name: &'static str,
    pub costs: Vec<(usize, Cost)>,
}

struct Panel {
    title: &'static str,
    range: std::ops::Range<f64>,
    figure: fn(&Cost) -> f64,
    has_legend: bool,
}

const COLOURS: [RGBColor; 6] = [
    RGBColor(0, 114, 178),
    RGBColor(0, 158, 115),
    RGBColor(230, 159, 0),
    RGBColor(204, 121, 167),
    RGBColor(213, 94, 0),
    RGBColor(120, 120, 120),
];
const PANELS: [Panel; 2] = [
    Panel {
        title: "Server CPU, ms a second",
        range: 0.5..20_000.0,
        figure: |cost| cost.server_ms,
        has_legend: false,
    },
    Panel {
        title: "Payload down, B/s for each client",
        range: 100.0..200_000.0,
        figure: |cost| cost.down[0],
        has_legend: true,
    },
];

pub fn draw(path: &Path, all: &[Series]) -> Result<(), Box<dyn Error>> {
    let page = SVGBackend::new(path, (960, 400)).into_drawing_area();
    page.fill(&WHITE)?;
    for (area, panel) in page.split_evenly((1, 2)).iter().zip(PANELS) {
        let Panel { title, range, figure, has_legend } = panel;
        let mut chart = ChartBuilder::on(area)
            .caption(title, ("sans-serif", 20))
            .margin(16)
            .x_label_area_size(40)
            .y_label_area_size(56)
            .build_cartesian_2d((100.0..12_000.0).log_scale(), range.log_scale())?;
        let (whole, font) = (|number: &f64| format!("{number:.0}"), ("sans-serif", 15));
        chart
            .configure_mesh()
            .x_desc("Players")
            .label_style(font)
            .x_label_formatter(&whole)
            .y_label_formatter(&whole)
            .light_line_style(TRANSPARENT)
            .draw()?;
        for (Series { name, costs }, colour) in all.iter().zip(COLOURS) {
            let points = costs.iter().map(|(players, cost)| (*players as f64, figure(cost)));
            chart
                .draw_series(
                    LineSeries::new(points, colour.filled().stroke_width(2)).point_size(3),
                )?
                .label(*name)
                .legend(move |(x, y)| {
                    PathElement::new([(x, y), (x + 20, y)], colour.stroke_width(2))
                });
        }
        if has_legend {
            chart
                .configure_series_labels()
                .position(SeriesLabelPosition::UpperRight)
                .label_font(font)
                .background_style(WHITE)
                .draw()?;
        }
    }
    Ok(page.present()?)
}
