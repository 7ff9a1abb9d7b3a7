fn main() -> std::process::ExitCode {
    spirv_rewrite::run()
}
