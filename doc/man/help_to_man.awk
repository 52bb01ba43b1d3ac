# Fills in a man page's template. These lines stand for what the built programs say of themselves:
#   @PROGRAM@    the synopsis, description, options and examples of the program `name`
#   @COMMANDS@   a section for each of its commands
#   @SUMMARY@    within a line: what cephtrace --help says of the classic tool `name`

function escaped(text) {
	gsub(/\\/, "\\\\e", text)
	gsub(/-/, "\\-", text)
	return "\\&" text
}

function heading(level, title) {
	if (level == ".SH")
		print ".SH " (title == "Examples" ? "EXAMPLES" : toupper(title))
	else
		print ".PP\n.I " title ":"
}

function describe(words, level,    command, line, part, end_of_name) {
	command = run words " --help"
	while ((command | getline line) > 0) {
		if (line ~ /^Usage: /) {
			print (level == ".SH" ? ".SH SYNOPSIS\n.B " : ".SS ") escaped(substr(line, 8))
			print (level == ".SH" ? ".SH DESCRIPTION" : ".PP")
		} else if (line ~ /^[A-Z][^.]*:$/ && part == "gap") {
			part = substr(line, 1, length(line) - 1)
			heading(level, part)
			if (part == "Examples")
				print ".nf"
		} else if (line == "") {
			part = "gap"
		} else if (part == "Examples") {
			print escaped(line)
		} else if (line ~ /^(  |      )-/) {
			part = "options"
			sub(/^ +/, "", line)
			end_of_name = index(line "  ", "  ")
			print ".TP\n.B " escaped(substr(line, 1, end_of_name - 1))
			line = substr(line, end_of_name)
			if (sub(/^ +/, "", line))
				print escaped(line)
		} else {
			part = "text"
			sub(/^ +/, "", line)
			print escaped(line)
		}
	}
	print ".fi"
	if (close(command) != 0 || part == "")
		exit 1
}

BEGIN {
	overview = run "cephtrace --help"
	while (name != "cephtrace-symgen" && (overview | getline line) > 0) {
		if (line ~ /^[A-Z]/)
			title = line
		else if (split(line, words, " ") && title == "Commands:")
			commands[++command_count] = words[1]
		else if (words[1] == name && title ~ /^Classic/)
			summary = substr(line, index(line, " " words[2] " ") + 1)
	}
}

$0 == "@PROGRAM@" {
	describe(name, ".SH")
	next
}

$0 == "@COMMANDS@" {
	for (i = 1; i <= command_count; i++)
		describe(name " " commands[i], ".SS")
	next
}

{
	gsub(/@NAME@/, name)
	gsub(/@TITLE@/, toupper(name))
	gsub(/@SUMMARY@/, summary)
	gsub(/@VERSION@/, version)
	print
}
