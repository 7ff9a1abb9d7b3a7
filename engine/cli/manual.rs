//! `rewrite completions` and `rewrite man`, both made from the arguments.

use std::io::{self, Write};

use clap::CommandFactory;
use miette::{IntoDiagnostic, Result};

use super::Status;
use super::arguments::Arguments;
use super::console::Console;

pub fn completions(shell: clap_complete::Shell, console: &Console) -> Result<Status> {
    let mut text = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "rewrite", &mut text);
    console.answer(&String::from_utf8_lossy(&text));
    Ok(Status::Done)
}

pub fn page(console: &Console) -> Result<Status> {
    let mut text = Vec::new();
    write_manual(&mut text).into_diagnostic()?;
    console.answer(&String::from_utf8_lossy(&text));
    Ok(Status::Done)
}

/// One page, with a section for each command.
fn write_manual(out: &mut Vec<u8>) -> io::Result<()> {
    let program = Arguments::command().disable_help_subcommand(true);
    let page = clap_mangen::Man::new(program.clone());
    page.render_title(out)?;
    page.render_name_section(out)?;
    page.render_synopsis_section(out)?;
    page.render_options_section(out)?;
    page.render_extra_section(out)?;
    for command in program.get_subcommands() {
        let (page, mut text) = (clap_mangen::Man::new(command.clone().disable_help_flag(true)), Vec::new());
        page.render_synopsis_section(&mut text)?;
        page.render_description_section(&mut text)?;
        page.render_options_section(&mut text)?;
        let text = String::from_utf8_lossy(&text).replace(".SH ", ".SS ");
        write!(out, ".SH \"REWRITE {}\"\n{text}", command.get_name().to_uppercase())?;
    }
    Ok(())
}
