# Arguments: the table, and the models to draw. Writes a PNG to standard output.
set terminal pngcairo noenhanced size 1100,450 font 'sans,11'
set datafile separator comma
set datafile missing NaN
set logscale x
set xlabel 'simulated training stops'
set grid
set multiplot layout 1,2
do for [score in 'rmse nlpd'] {
  set ylabel score eq 'rmse' ? 'test RMSE (m)' : 'test NLPD'
  plot for [model in ARG2] ARG1 using 'rows':(strcol('model') eq model ? column(score) : NaN) with linespoints lw 2 pt 7 title model
}
unset multiplot
