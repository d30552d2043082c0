//! What is measured, and the targets.

use crate::measure::Side;
use crate::protocol::{Access, Frame, Object, Workload};
use crate::stack::Stack;

pub const UHD: Object = Object::Texture(3840, 2160);
const TINY: Object = Object::Texture(64, 64);
const FULL_HD: Object = Object::Texture(1920, 1080);
const PAGE: Object = Object::Buffer(4096);
const LARGE: Object = Object::Buffer(32 << 20);

pub struct Row {
    /// Rows with the same name are selected together.
    pub name: &'static str,
    pub title: String,
    pub measure: Measure,
    pub target: Target,
}

pub enum Measure {
    /// The first side against the second.
    Time([Side; 2]),
    Instructions([Side; 2]),
    /// Of a 4K texture, in images.
    Memory(Stack),
}

#[derive(Clone, Copy)]
pub enum Target {
    AtMost(f64),
    AtLeast(f64),
    /// A whole number of images. Bookkeeping and padding round away.
    Images(f64),
    Report,
}

impl Target {
    pub fn is_met(self, value: f64) -> bool {
        match self {
            Self::AtMost(limit) => value <= limit,
            Self::AtLeast(limit) => value >= limit,
            Self::Images(count) => value <= count + 0.1,
            Self::Report => true,
        }
    }
}

impl Row {
    pub fn sides(&self) -> &[Side] {
        match &self.measure {
            Measure::Time(sides) | Measure::Instructions(sides) => sides,
            Measure::Memory(_) => &[],
        }
    }

    pub fn stack(&self) -> &Stack {
        match &self.measure {
            Measure::Time([side, _]) | Measure::Instructions([side, _]) => &side.stack,
            Measure::Memory(stack) => stack,
        }
    }
}

fn side(label: &'static str, stack: &Stack, workload: Workload) -> Side {
    Side {
        label,
        stack: stack.clone(),
        workload,
    }
}

fn timed(name: &'static str, title: &str, target: Target, sides: [Side; 2]) -> Row {
    Row {
        name,
        title: title.into(),
        measure: Measure::Time(sides),
        target,
    }
}

fn frame(object: Object) -> Workload {
    Workload::Shared(Frame::on(object))
}

/// A frame without the launch.
fn hand_over(object: Object) -> Workload {
    Workload::Shared(Frame {
        launches: false,
        ..Frame::on(object)
    })
}

fn zero_copy(rig: &'static str) -> Stack {
    Stack::on(rig).route("zero-copy")
}

pub fn all() -> Vec<Row> {
    let mut rows = Vec::new();
    rows.extend(["soft", "layer"].map(size));
    rows.push(against_rusticl());
    rows.extend([true, false].map(objects));
    rows.extend(["soft", "layer"].map(against_hand));
    rows.extend([Access::ReadWrite, Access::ReadOnly].map(copy));
    rows.extend(against_intel());
    rows.extend([layer(), first(), alive()]);
    rows.extend(memory());
    rows.extend(["soft", "intel"].map(cache));
    rows
}

fn size(rig: &'static str) -> Row {
    let stack = zero_copy(rig);
    let sides = [
        side("4K", &stack, hand_over(UHD)),
        side("64x64", &stack, hand_over(TINY)),
    ];
    timed(
        "size",
        "zero-copy acquire + release + finish, 4K against 64x64",
        Target::AtMost(1.2),
        sides,
    )
}

fn against_rusticl() -> Row {
    let sides = [
        side("zeglass", &zero_copy("soft").latest(), hand_over(UHD)),
        side("rusticl", &Stack::on("rusticl").latest(), hand_over(UHD)),
    ];
    timed(
        "rusticl",
        "the same at 4K against rusticl on the same Mesa",
        Target::AtMost(0.5),
        sides,
    )
}

fn objects(launches: bool) -> Row {
    let sides = [("16", 16), ("1", 1)].map(|(label, count)| {
        let frame = Frame {
            launches,
            acquired: count,
            alive: count,
            ..Frame::on(TINY)
        };
        side(label, &zero_copy("soft"), Workload::Shared(frame))
    });
    let title = match launches {
        true => "frame with 16 objects in one acquire against 1",
        false => "the same without the launch",
    };
    timed("objects", title, Target::AtMost(3.0), sides)
}

fn against_hand(rig: &'static str) -> Row {
    let sides = [
        side(
            "by hand",
            &Stack::on(rig),
            Workload::ByHand(LARGE, Access::ReadWrite),
        ),
        side("zero-copy", &zero_copy(rig), frame(LARGE)),
    ];
    timed(
        "by-hand",
        "frame on a 32 MB buffer, times faster than by hand",
        Target::AtLeast(60.0),
        sides,
    )
}

fn copy(access: Access) -> Row {
    let (stock, frame) = (
        Stack::on("stock"),
        Frame {
            access,
            ..Frame::on(UHD)
        },
    );
    let sides = [
        side(
            "copy",
            &stock.clone().route("copy"),
            Workload::Shared(frame),
        ),
        side("by hand", &stock, Workload::ByHand(UHD, access)),
    ];
    let (title, limit) = match access {
        Access::ReadWrite => ("`copy` route, 4K texture, against by hand", 0.6),
        Access::ReadOnly => ("the same, read-only", 0.35),
    };
    timed("copy", title, Target::AtMost(limit), sides)
}

fn against_intel() -> impl Iterator<Item = Row> {
    let cases = [
        ("intel-frame", "frame on a 32 MB buffer", frame(LARGE)),
        ("intel-frame", "frame on a 1080p texture", frame(FULL_HD)),
        (
            "intel-launch",
            "10,000 empty launches",
            Workload::Launches(10_000),
        ),
    ];
    cases.into_iter().map(|(name, what, workload)| {
        let stack = Stack::on("intel").latest().with("SIM_DEVICE", "tgl");
        let sides = [
            side("zeglass", &stack.clone().route("zero-copy"), workload),
            side("Intel", &stack.with("SIM_OPENCL", "intel"), workload),
        ];
        timed(
            name,
            &format!("{what} against Intel's OpenCL driver"),
            Target::AtMost(1.0),
            sides,
        )
    })
}

fn layer() -> Row {
    let stack = Stack::on("layer");
    Row {
        name: "layer",
        title: "OpenCL calls without GL, layer against none, in instructions".into(),
        measure: Measure::Instructions([
            side("layer", &stack, Workload::PlainCalls),
            side("none", &stack.clone().without_layer(), Workload::PlainCalls),
        ]),
        target: Target::AtMost(1.02),
    }
}

/// No route is forced, since that would skip the canary.
fn first() -> Row {
    let stack = Stack::on("soft");
    let sides = [
        side("first", &stack, Workload::FirstFrame(FULL_HD)),
        side("steady", &stack, frame(FULL_HD)),
    ];
    timed(
        "first",
        "first frame at 1080p, with its canary, against the hundredth",
        Target::Report,
        sides,
    )
}

fn alive() -> Row {
    let sides = [("10,000", 10_000), ("10", 10)].map(|(label, alive)| {
        side(
            label,
            &zero_copy("soft"),
            Workload::Shared(Frame {
                alive,
                ..Frame::on(PAGE)
            }),
        )
    });
    timed(
        "alive",
        "frame with 10,000 shared objects alive against 10",
        Target::AtMost(1.1),
        sides,
    )
}

fn memory() -> impl Iterator<Item = Row> {
    let exporting = || vec![Stack::on("soft"), Stack::on("layer"), Stack::on("intel")];
    let routes = [
        ("zero-copy", 0.0, exporting()),
        (
            "copy",
            1.0,
            [exporting(), vec![Stack::on("stock")]].concat(),
        ),
        ("staged", 1.0, vec![Stack::on("soft"), Stack::on("layer")]),
        // No canary passes there, so the device keeps an image of its own.
        ("staged", 2.0, vec![Stack::on("intel")]),
    ];
    routes.into_iter().flat_map(|(route, images, stacks)| {
        stacks.into_iter().map(move |stack| Row {
            name: "memory",
            title: format!("memory held for a 4K texture, `{route}`"),
            // Otherwise the C library would keep blocks of this size after they are freed.
            measure: Measure::Memory(stack.route(route).with("MALLOC_MMAP_THRESHOLD_", "131072")),
            target: Target::Images(images),
        })
    })
}

fn cache(rig: &'static str) -> Row {
    let sides = [("first", false), ("cached", true)]
        .map(|(label, is_cached)| side(label, &Stack::on(rig), Workload::Build { is_cached }));
    timed(
        "cache",
        "second build from the cache, times faster than the first",
        Target::AtLeast(10.0),
        sides,
    )
}
