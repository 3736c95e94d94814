description: The Teuchos timers that a Trilinos program prints, stacked or flat
process: cp "$log" "$profile/timers.log"
reader: teuchos
view: less $profile/timers.log
