//! Frame cost against image size.

use anyhow::Result;
use plotters::prelude::*;

use crate::measure;
use crate::protocol::{Access, Frame, Object, Workload};
use crate::stack::{Client, Stack};
use crate::statistics::Figure;

const SIZES: [[usize; 2]; 6] = [
    [64, 64],
    [256, 256],
    [640, 480],
    [1280, 720],
    [1920, 1080],
    [3840, 2160],
];

/// For each size.
const ROUNDS: usize = 25;

/// One way to do a frame, with its colour in every panel.
#[derive(Clone, Copy)]
struct Way {
    label: &'static str,
    colour: RGBColor,
    workload: fn(Object) -> Workload,
}

const fn shared(label: &'static str, colour: RGBColor) -> Way {
    Way {
        label,
        colour,
        workload: |object| Workload::Shared(Frame::on(object)),
    }
}

const ROUTES: [Way; 3] = [
    shared("copy", RGBColor(230, 159, 0)),
    shared("staged", RGBColor(0, 158, 115)),
    shared("zero-copy", RGBColor(0, 114, 178)),
];
const RUSTICL: Way = shared("rusticl (--latest)", RGBColor(204, 121, 167));
const BY_HAND: Way = Way {
    label: "by hand",
    colour: RGBColor(90, 90, 90),
    workload: |object| Workload::ByHand(object, Access::ReadWrite),
};

pub struct Panel {
    title: &'static str,
    /// Microseconds for each size.
    curves: Vec<(Way, Vec<f64>)>,
}

pub fn measure(with_latest: bool) -> Result<[Panel; 2]> {
    let ways = |rig| {
        let routes = ROUTES.map(|way| (way, Stack::on(rig).route(way.label)));
        [&[(BY_HAND, Stack::on(rig))][..], &routes].concat()
    };
    let mut soft = ways("soft");
    soft.extend(with_latest.then(|| (RUSTICL, Stack::on("rusticl").latest())));
    Ok([
        Panel::measure("soft: the ICD on the software device", &soft)?,
        Panel::measure("layer: over PoCL", &ways("layer"))?,
    ])
}

impl Panel {
    fn measure(title: &'static str, ways: &[(Way, Stack)]) -> Result<Self> {
        let mut clients = measure::start(ways.iter().map(|(_, stack)| stack), false)?;
        let mut curves: Vec<_> = ways.iter().map(|(way, _)| (*way, Vec::new())).collect();
        for [width, height] in SIZES {
            let workloads = ways
                .iter()
                .map(|(way, _)| (way.workload)(Object::Texture(width, height)));
            measure::prepare(&mut clients, workloads)?;
            for ((_, points), samples) in curves
                .iter_mut()
                .zip(measure::take_turns(&mut clients, ROUNDS)?)
            {
                points.push(Figure::median(&samples).value * 1e6);
            }
        }
        clients.into_iter().try_for_each(Client::finish)?;
        Ok(Self { title, curves })
    }

    fn draw(&self, area: &DrawingArea<SVGBackend, plotters::coord::Shift>) -> Result<()> {
        let texels = SIZES.map(|[width, height]| (width * height) as f64);
        let mut chart = ChartBuilder::on(area)
            .caption(self.title, ("sans-serif", 19))
            .margin(14)
            .x_label_area_size(44)
            .y_label_area_size(70)
            .build_cartesian_2d(
                (2.5e3..1.4e7).log_scale().with_key_points(texels.into()),
                (5.0..1e5).log_scale(),
            )?;
        chart
            .configure_mesh()
            .label_style(("sans-serif", 14))
            .max_light_lines(0)
            .bold_line_style(BLACK.mix(0.1))
            .x_desc("RGBA8 texture")
            .y_desc("median time of a frame")
            .x_label_formatter(&|at| size_label(*at))
            .y_label_formatter(&|micros| crate::report::time(micros / 1e6))
            .draw()?;
        for (way, micros) in &self.curves {
            let (points, colour) = (texels.into_iter().zip(micros.iter().copied()), way.colour);
            chart
                .draw_series(
                    LineSeries::new(points, colour.filled().stroke_width(2)).point_size(3),
                )?
                .label(way.label)
                .legend(move |(x, y)| {
                    PathElement::new([(x, y), (x + 20, y)], colour.stroke_width(2))
                });
        }
        let mut legend = chart.configure_series_labels();
        legend
            .position(SeriesLabelPosition::UpperLeft)
            .label_font(("sans-serif", 15));
        Ok(legend.draw()?)
    }
}

fn size_label(texels: f64) -> String {
    match SIZES
        .iter()
        .find(|[width, height]| (width * height) as f64 == texels.round())
    {
        Some([3840, _]) => "4K".into(),
        Some([width, height]) if width == height => format!("{width}x{height}"),
        Some([_, height]) => format!("{height}p"),
        None => String::new(),
    }
}

/// As SVG.
pub fn draw(panels: &[Panel]) -> Result<String> {
    let mut picture = String::new();
    {
        let whole = SVGBackend::with_string(&mut picture, (1040, 440)).into_drawing_area();
        whole.fill(&WHITE)?;
        for (panel, area) in panels.iter().zip(whole.split_evenly((1, panels.len()))) {
            panel.draw(&area)?;
        }
        whole.present()?;
    }
    Ok(picture)
}
