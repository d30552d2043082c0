//! `zeglass register` and `unregister`: each makes a plan, carries it out whole, and prints it.

mod rivals;
mod step;
mod transaction;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;

use self::step::Step;
use self::transaction::Transaction;
use crate::registry::{Entry, Registry};
use crate::{library, output, probe};

#[derive(Debug, clap::Args)]
pub struct Target {
    /// Print the changes and make none
    #[arg(long)]
    dry_run: bool,
    /// Change DIR/etc/OpenCL in place of /etc/OpenCL
    #[arg(long, value_name = "DIR", default_value = "/")]
    root: PathBuf,
}

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Register the layer too, which gives sharing to the other drivers
    #[arg(long)]
    layer: bool,
    /// Set aside the drivers that could be listed before zeglass, until `unregister` or a
    /// `register` without this option
    #[arg(long)]
    prefer: bool,
    #[command(flatten)]
    target: Target,
}

pub fn register(arguments: &Arguments) -> Result<ExitCode> {
    let registry = Registry::under(&arguments.target.root);
    let library = library::find()?;
    let mut plan = Vec::from_iter(Step::write(registry.our_driver_file(), &library));
    if arguments.layer {
        plan.extend(Step::write(registry.our_layer_file(), &library));
    }
    if arguments.prefer {
        plan.extend(
            rivals::find(&registry, &library)?
                .into_iter()
                .map(set_aside),
        );
    } else {
        plan.extend(restore_all(&registry));
    }
    carry_out(&plan, &arguments.target)?;
    if arguments.layer {
        warn_of_a_loader_without_layer_files(&library);
    }
    Ok(ExitCode::SUCCESS)
}

pub fn unregister(target: &Target) -> Result<ExitCode> {
    let registry = Registry::under(&target.root);
    let mut plan = restore_all(&registry);
    let ours = [registry.our_driver_file(), registry.our_layer_file()];
    plan.extend(
        ours.into_iter()
            .filter(|file| transaction::exists(file))
            .map(Step::Remove),
    );
    carry_out(&plan, target)?;
    Ok(ExitCode::SUCCESS)
}

fn set_aside(driver: Entry) -> Step {
    Step::SetAside(driver.file)
}

fn restore_all(registry: &Registry) -> Vec<Step> {
    let set_aside = registry.drivers_set_aside().into_iter();
    set_aside.map(|driver| Step::restore(driver.file)).collect()
}

fn carry_out(plan: &[Step], target: &Target) -> Result<()> {
    if plan.is_empty() {
        return output::line("nothing to change");
    }
    if target.dry_run {
        return (plan.iter()).try_for_each(|step| output::line(format_args!("would {step}")));
    }
    Transaction::run(|changes| plan.iter().try_for_each(|step| step.take(changes)))?;
    // The status says whether the changes were made, and they have been.
    if let Err(error) = plan.iter().try_for_each(output::line) {
        output::note(format_args!("zeglass: the changes are made, but {error:#}"));
    }
    Ok(())
}

fn warn_of_a_loader_without_layer_files(library: &Path) {
    if let Ok(loader) = probe::loader(probe::TIME_LIMIT)
        && !loader.reads_layer_files()
    {
        output::note(format_args!(
            "zeglass: {loader} ignores layer files. Start programs with \
             `zeglass run --keep-drivers`, or set OPENCL_LAYERS={}",
            library.display()
        ));
    }
}
